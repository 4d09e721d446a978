// What the reference's pages do with JavaScript: search, and the index's filter by target.

import { connectFilter } from "./reference/filter";
import { connectSearch } from "./reference/search";

const search = document.querySelector<HTMLElement>("#search");
if (search) connectSearch(search);

const filter = document.querySelector<HTMLElement>("#filter");
if (filter) connectFilter(filter);
