// Serves a built site. Usage: node serve.js PORT FOLDER
import { createServer } from "node:http";
import sirv from "sirv";

const [port, folder] = process.argv.slice(2);
createServer(sirv(folder, { dev: true })).listen(Number(port), "127.0.0.1");
