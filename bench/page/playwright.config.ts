// Playwright's runner starts the server and the browser. The benchmarks print figures, and fail on none.
import { defineConfig } from "@playwright/test";
import { builds, current } from "./builds";

export default defineConfig({
  testMatch: "*.bench.ts",
  outputDir: "../../test-results",
  timeout: 900_000,
  expect: { timeout: 60_000 },
  workers: 1,
  reporter: "list",
  webServer: builds.map(({ port, folder, url }) => ({ command: `node serve.js ${port} ${JSON.stringify(folder)}`, url })),
  use: {
    baseURL: current.url,
    viewport: { width: 1440, height: 900 },
    launchOptions: { executablePath: process.env.PTXPLORE_BROWSER },
  },
});
