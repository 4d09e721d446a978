// Serves the built site under a sub-path, and to other origins, as GitHub Pages would. Nothing is at the root.
// Prints its address once it listens. With port 0, the system picks a free one.
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import sirv from "sirv";

const [port, prefix] = process.argv.slice(2);
const site = sirv(fileURLToPath(new URL("../../dist", import.meta.url)), {
  dev: true,
  setHeaders: (response) => response.setHeader("access-control-allow-origin", "*"),
});

const server = createServer((request, response) => {
  if (!request.url.startsWith(prefix)) return response.writeHead(404).end();
  request.url = request.url.slice(prefix.length - 1);
  site(request, response);
});
server.listen(Number(port), "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}${prefix}`));
