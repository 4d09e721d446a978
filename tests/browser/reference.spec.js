import { expect, seriousViolations, test } from "./explorer.js";

const field = (page) => page.getByRole("combobox", { name: "Search the reference" });
const results = (page) => page.getByRole("listbox", { name: "Pages" }).getByRole("option");
const listed = (page, name) => page.locator(".cards li:visible").filter({ has: page.locator(`a[href$="/${name}.html"]`) });

test("search puts the right page first", async ({ page }) => {
  await page.goto("reference/instructions/add.html");
  const answers = {
    "ld.global.nc": "ld.global.nc",
    "ld.global.nc.f32": "ld.global.nc",
    "ld.global": "ld",
    "@!%p1 mad.lo.cc.u32 %r1, %r2, %r3, %r4;": "mad.cc",
    "match.any.sync.b32": "match.sync",
    "tcgen05.wait::ld.sync.aligned": "tcgen05.wait",
    "%laneid": "%laneid",
    "%tid.x": "%tid",
    threadIdx: "%tid",
    "blockDim.x": "%ntid",
    shuffle: "shfl.sync",
    "__syncthreads()": "bar.sync",
    "square root": "sqrt",
    ".shared": ".shared",
    SM_90A: "sm_90a",
    sm90a: "sm_90a",
    "sm 90": "sm_90",
    "-gencode arch=compute_80,code=sm_80": "sm_80",
    "compute capability 8.6": "sm_86",
    "shared memory": ".shared",
    "cp async": "cp.async",
    "$L__BB0_2: mov.u32 %r1, %tid.x;": "mov",
    "__syncthreads();": "bar.sync",
    "if (t < n) __syncthreads();": "bar.sync",
    "__syncthreads_count(p)": "bar.red",
    "atomicAdd(&x, 1)": "atom",
    "atomicAdd_block(&bins[threadIdx.x], 1);": "atom",
    "int v = __shfl_down_sync(0xffffffff, v, 16);": "shfl.sync",
    "wmma::mma_sync(c, a, b, c);": "wmma.mma",
    "tex2D<float>(t, x, y)": "tex",
    "__fmul_rn(a, b)": "mul",
    "__shared__ float tile[32];": ".shared",
  };
  for (const [query, name] of Object.entries(answers)) {
    await field(page).fill("");
    await field(page).fill(query);
    await expect(results(page).first().locator("code"), query).toHaveText(name);
  }
  for (const query of ["<img src=x>", "((("]) {
    await field(page).fill("add");
    await expect(results(page).first()).toBeVisible();
    await field(page).fill(query);
    await expect(page.getByRole("search")).toContainText("Nothing has this name");
  }
});

test("search leads to what the lessons and the manual cover", async ({ page }) => {
  await page.goto("reference/");
  const answers = {
    "bank conflict": ["learn/bank-conflicts.html", "manual/interpreter.html#sectors-and-bank-conflicts"],
    coalesced: ["learn/coalescing.html"],
    "race condition": ["learn/missing-barrier.html"],
    printf: ["learn/calls.html#most-calls-are-gone"],
    'printf("%d\\n", x);': ["instructions/call.html"],
  };
  for (const [query, paths] of Object.entries(answers)) {
    await field(page).fill("");
    await expect(results(page)).toHaveCount(0);
    await field(page).fill(query);
    for (const path of paths) await expect(results(page).and(page.locator(`[href$="${path}"]`)), query).toBeInViewport();
  }
  await field(page).fill("bank conflict");
  await expect(results(page).first()).toContainText("Bank conflicts");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Bank conflicts");
});

test("search lists every result, and says how many", async ({ page }) => {
  await page.goto("reference/");
  const indexed = await (await page.request.get("reference/search.json")).json();
  const wanted = indexed.filter(({ modifiers }) => modifiers?.includes(".ftz")).map(({ name }) => name);
  expect(wanted.length).toBeGreaterThan(20);
  await field(page).fill(".ftz");
  await expect(results(page).first()).toBeVisible();
  expect(await results(page).locator("code").allTextContents()).toEqual(expect.arrayContaining(wanted));
  await expect(page.getByRole("search").getByRole("status")).toHaveText(`${await results(page).count()} results`);
  await page.keyboard.press("ArrowUp");
  await expect(results(page).last()).toBeInViewport();
  expect(await seriousViolations(page)).toEqual([]);
});

test("search works from the keyboard alone", async ({ page }) => {
  await page.goto("reference/types/f32.html");
  await page.keyboard.press("/");
  await page.keyboard.type("shuffle");
  await expect(results(page).nth(1).locator("code")).toHaveText("shfl");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/reference\/instructions\/shfl\.html$/);
});

test("the index shows what a target adds, and what it has", async ({ page }) => {
  await page.goto("reference/");
  await page.getByLabel("Target").selectOption("sm_90a");
  await expect(listed(page, "wgmma.mma_async")).toBeVisible();
  await expect(listed(page, "cp.async.bulk")).toHaveCount(0);

  await page.getByLabel("Target").selectOption("sm_89");
  await page.reload();
  await expect(listed(page, "mma").locator(".gains:visible")).toContainText(".e4m3");
  await page.getByLabel("Only what it adds").uncheck();
  await expect(listed(page, "ldmatrix")).toBeVisible();
  await expect(listed(page, "wgmma.mma_async")).toHaveCount(0);
  await expect(listed(page, "shfl")).toHaveCount(0);
});

test("the index and each page say what can be run", async ({ page }) => {
  await page.goto("reference/");
  await page.getByLabel("Only what can be run").check();
  await page.reload();
  await expect(listed(page, "shfl.sync")).toBeVisible();
  await expect(listed(page, "tex")).toHaveCount(0);
  await listed(page, "fma").getByRole("link").click();
  await expect(page.locator("main > .facts").first()).toContainText("Left out: .oob");
  await expect(page.locator(".form").first()).toContainText(/Can be run$/);
  await expect(page.locator(".form").nth(1)).toContainText("Can be run, unless it has .oob");
  await page.goto("reference/instructions/mad.html");
  await expect(page.locator(".form", { hasText: "be run" })).toHaveCount(0);
});

test("an example opens in the explorer, at its instruction", async ({ explorer, page }) => {
  await page.goto("reference/instructions/shfl.sync.html");
  await page.getByRole("link", { name: "Open and run" }).first().click();
  await expect(explorer.source).toContainText("shfl.sync.down.b32");
  await expect(explorer.inspector).toContainText("16 above this one");
  await expect(explorer.problems).toHaveCount(0);
  await expect(explorer.button("Run kernel")).toBeVisible();
});

test("on a phone, an example that can be run opens with Run in front", async ({ explorer, page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto("reference/instructions/shfl.sync.html");
  await page.getByRole("link", { name: "Open and run" }).first().click();
  await expect(explorer.button("Run kernel")).toBeInViewport();
});

for (const width of [1280, 390]) {
  test(`at ${width} px, the widest tables are not cut off and no slot's name is split`, async ({ page }) => {
    await page.setViewportSize({ width, height: 800 });
    for (const name of ["cp.async.bulk.tensor", "createpolicy", "atom"]) {
      await page.goto(`reference/instructions/${name}.html`);
      const hidden = await page.locator("html, .scroll").evaluateAll((all) => all.map((box) => box.scrollWidth - box.clientWidth));
      expect(Math.max(...hidden), name).toBe(0);
      const lines = await page.locator(".modifiers th code").evaluateAll((all) => all.map((code) => code.getClientRects().length));
      expect(Math.max(...lines), name).toBe(1);
    }
  });
}

test("the theme is the explorer's", async ({ page }) => {
  await page.goto("manual/");
  await page.getByRole("button", { name: "Switch between light and dark" }).click();
  await page.getByRole("link", { name: "Reference", exact: true }).first().click();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await page.getByRole("link", { name: "Explorer", exact: true }).click();
  await expect(page.locator(".explorer")).toHaveCSS("color-scheme", "dark");
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });

  test("the pages can be read, and show no dead control", async ({ page }) => {
    await page.goto("reference/");
    await expect(field(page)).toBeHidden();
    await page.getByRole("link", { name: "mad Multiply and add" }).first().click();
    await expect(page.getByRole("main")).toContainText("%r4 = low 32 bits of (%r1 × %r2) + %r3");
    await page.getByText("The whole module").click();
    await expect(page.locator("pre")).toBeVisible();
    await page.goto("reference/targets/sm_90a.html");
    await expect(listed(page, "wgmma.mma_async")).toBeVisible();
  });
});

for (const colorScheme of ["light", "dark"]) {
  test(`axe-core finds nothing serious in the ${colorScheme} theme`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    for (const path of ["manual/explorer.html", "reference/instructions/shfl.sync.html", "reference/"]) {
      await page.goto(path);
      expect(await seriousViolations(page), path).toEqual([]);
    }
    await field(page).fill("shuffle");
    await expect(results(page).first()).toBeVisible();
    expect(await seriousViolations(page)).toEqual([]);
  });
}
