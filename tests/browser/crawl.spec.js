import { expect, test } from "./explorer.js";

/** Runs in the page. Follows every link from `root`, checks the anchors of search `results`, and gives the faults and the addresses that it reached. */
async function crawl({ root, results }) {
  const [faults, anchors, links] = [[], new Map(), []];
  const seen = new Set([root, `${root}reference/`]);

  async function visit(address) {
    const response = await fetch(address);
    if (!response.ok) return faults.push(`${address} is missing`);
    if (!response.headers.get("content-type")?.includes("html")) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const ids = [...page.querySelectorAll("[id]")].map(({ id }) => id);
    anchors.set(address, new Set(ids));
    if (new Set(ids).size < ids.length) faults.push(`${address} has an id twice`);
    if (!page.querySelector("meta[http-equiv=Content-Security-Policy]")) faults.push(`${address} has no policy`);
    if (page.querySelector("style, [style], script:not([src], [type='text/plain'])")) faults.push(`${address} breaks the policy`);
    for (const element of page.querySelectorAll("[href], [src]")) {
      const url = new URL(element.getAttribute("href") ?? element.getAttribute("src"), address);
      if (url.origin !== location.origin) continue;
      const target = url.origin + url.pathname;
      // The explorer's fragment is a share link, not an anchor.
      if (url.hash && target !== root) links.push({ address, target, id: decodeURIComponent(url.hash.slice(1)) });
      seen.add(target);
    }
  }

  for (let done = 0; done < seen.size; ) {
    const batch = [...seen].slice(done, done + 16);
    done += batch.length;
    await Promise.all(batch.map(visit));
  }
  for (const [path, id] of results.map((result) => result.split("#"))) {
    if (id) links.push({ address: "search", target: root + path, id });
  }
  const dangling = links.filter(({ target, id }) => !anchors.get(target)?.has(id));
  return { faults: [...faults, ...dangling.map(({ address, target, id }) => `${address} links to ${target}#${id}`)], reached: [...seen] };
}

test("no link or anchor of the site is broken under a sub-path", async ({ page, baseURL }) => {
  await page.goto("manual/");
  const indexed = await (await page.request.get("reference/search.json")).json();
  const { faults, reached } = await page.evaluate(crawl, { root: baseURL, results: indexed.map(({ path }) => path) });
  expect(faults).toEqual([]);
  const wanted = ["manual/hosting.html", "manual/images/explorer.png", "learn/", ...indexed.map(({ path }) => path.split("#")[0])];
  expect(wanted.filter((path) => !reached.includes(baseURL + path))).toEqual([]);
});
