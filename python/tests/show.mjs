// Opens a page with the explorer in a frame, as a notebook has it, and prints what it shows and requests.
import { readFileSync } from "node:fs";
import { chromium, expect } from "@playwright/test";

const browser = await chromium.launch({ executablePath: process.env.PTXPLORE_BROWSER });
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 760 } });
  const [requests, problems] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("response", (response) => response.ok() || problems.push(response.url()));
  page.on("pageerror", (error) => problems.push(String(error)));
  await page.goto(process.argv[2]);
  const frame = page.frameLocator("iframe");
  for (const [tab, text] of Object.entries(JSON.parse(readFileSync(0, "utf8")))) {
    await frame.getByRole("button", { name: tab, exact: true }).click();
    await expect(frame.getByText(text).first()).toBeVisible({ timeout: 60_000 });
  }
  const source = await frame.getByRole("textbox", { name: "PTX source" }).innerText();
  console.log(JSON.stringify({ source, requests, problems }));
} finally {
  await browser.close();
}
