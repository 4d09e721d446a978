import { defineConfig } from "@playwright/test";

const [port, prefix] = [process.env.PTXPLORE_PORT ?? 8917, "/some/course/"];
const baseURL = `http://127.0.0.1:${port}${prefix}`;

export default defineConfig({
  outputDir: "../../test-results",
  forbidOnly: true,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  // Playwright would leave one of two cores idle.
  workers: 2,
  reporter: "list",
  webServer: { command: `node serve.js ${port} ${prefix}`, url: baseURL },
  use: {
    baseURL,
    viewport: { width: 1440, height: 900 },
    launchOptions: { executablePath: process.env.PTXPLORE_BROWSER },
  },
});
