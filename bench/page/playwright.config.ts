// Playwright's runner starts the server and the browser. The benchmarks print figures, and fail on none.
import { defineConfig } from "@playwright/test";

const port = process.env.PTXPLORE_PORT ?? "8918";
const baseURL = `http://127.0.0.1:${port}/`;

export default defineConfig({
  testMatch: "*.bench.ts",
  outputDir: "../../test-results",
  timeout: 480_000,
  expect: { timeout: 60_000 },
  workers: 1,
  reporter: "list",
  webServer: { command: `node ../../tests/browser/serve.js ${port} /`, url: baseURL },
  use: {
    baseURL,
    viewport: { width: 1440, height: 900 },
    launchOptions: { executablePath: process.env.PTXPLORE_BROWSER },
  },
});
