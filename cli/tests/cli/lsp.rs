//! `ptxplore lsp`, driven over its pipes. `tests/editors/` drives it with a real editor.

mod client;

use serde_json::{Value, json};

use self::client::{Buffer, Client, URI, changing, frame, lines, list, opening, places};
use crate::support::{HEADER, run_on};

const KERNEL: &str = include_str!("../../../tests/editors/kernel.ptx");
const ENCODINGS: [&str; 3] = ["utf-8", "utf-16", "utf-32"];

fn rich_client(encoding: &str) -> Client {
    let client = Client::with(json!({
        "general": { "positionEncodings": ["utf-7", encoding] },
        "workspace": { "workspaceEdit": { "documentChanges": true } },
        "textDocument": {
            "hover": { "contentFormat": ["markdown", "plaintext"] },
            "publishDiagnostics": { "relatedInformation": true },
            "codeAction": { "codeActionLiteralSupport": {} },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            "rename": { "prepareSupport": true },
            "semanticTokens": { "tokenTypes": ["label"] },
        },
    }));
    assert_eq!(client.capabilities["positionEncoding"], encoding);
    client
}

fn opened(text: &str) -> (Client, Buffer<'_>) {
    let mut client = rich_client("utf-16");
    client.open(text);
    (client, Buffer::new(text, "utf-16"))
}

fn code(response: Value) -> i64 {
    response["error"]["code"].as_i64().unwrap_or_else(|| panic!("{response} is no error"))
}

fn field(items: &Value, name: &str) -> Vec<Value> {
    list(items).iter().map(|item| item[name].clone()).collect()
}

fn hover_text(client: &mut Client, at: Value) -> String {
    client.ask("hover", at)["contents"]["value"].as_str().unwrap().into()
}

#[test]
fn the_lifecycle_has_the_errors_and_exit_statuses_of_the_protocol() {
    let mut client = Client::start();
    assert_eq!(code(client.request("shutdown", Value::Null)), -32002);
    client.write(opening("dropped, since it is too early"));
    assert_eq!(code(client.request("initialize", json!({}))), -32602);
    let started = client.request("initialize", json!({ "capabilities": {} }));
    assert_eq!(started["result"]["capabilities"]["positionEncoding"], "utf-16");
    assert_eq!(started["result"]["capabilities"]["textDocumentSync"]["change"], 2);
    assert_eq!(code(client.request("initialize", json!({ "capabilities": {} }))), -32600);
    assert_eq!(code(client.try_ask("foldingRange", json!({}))), -32602);
    assert_eq!(client.request("shutdown", Value::Null).get("result"), Some(&Value::Null));
    assert_eq!(code(client.try_ask("foldingRange", json!({}))), -32600);
    assert_eq!(client.passed, [] as [Value; 0]);
    client.notify("exit", Value::Null);
    assert_eq!(client.status(), 0);

    let mut client = Client::with(json!({}));
    client.notify("exit", Value::Null);
    assert_eq!(client.status(), 1);
    assert_eq!(Client::with(json!({})).status(), 1);
}

#[test]
fn a_bad_message_gets_an_error_and_the_next_an_answer() {
    let (mut client, buffer) = opened(KERNEL);
    assert_eq!(code(client.request("$/unknown", json!({}))), -32601);
    assert_eq!(code(client.try_ask("unknown", json!({}))), -32601);
    assert_eq!(code(client.request("textDocument/hover", json!([1]))), -32602);
    assert_eq!(code(client.try_ask("hover", json!({ "position": { "line": -1, "character": 0 } }))), -32602);
    let unanswerable = [
        ("{\"id\": 1, ", Value::Null, -32700),
        (&"[".repeat(100_000), Value::Null, -32700),
        ("[1, \"shutdown\"]", Value::Null, -32600),
        ("{\"id\": 7, \"method\": 3}", json!(7), -32600),
        ("{\"id\": 1.5, \"method\": \"exit\"}", json!(1.5), -32600),
    ];
    for (body, id, expected) in unanswerable {
        client.write(frame(body));
        let response = client.response();
        assert_eq!((response["id"].clone(), code(response)), (id, expected));
    }
    client.write(frame("{\"id\": 99, \"result\": null}"));
    client.notify("$/unknown", json!({}));
    let far = json!({ "position": { "line": u32::MAX, "character": u32::MAX } });
    assert_eq!(client.ask("hover", far), Value::Null);
    assert!(hover_text(&mut client, buffer.at("ret")).contains("**"));
}

#[test]
fn input_that_has_no_frames_ends_the_server() {
    let run = run_on(&["lsp"], "hello\n");
    assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains("Content-Length"), "{run:?}");
    assert_eq!(run_on(&["lsp"], "Content-Length: 99999999999999999\r\n\r\n{}").status, 1);
}

#[test]
fn half_a_surrogate_pair_keeps_its_width() {
    let mut client = rich_client("utf-16");
    let text = format!("{HEADER}.entry k() {{ /* HALF \\ud83d 😀 */ rte; }}");
    let body = opening(&text).split_once("\r\n\r\n").unwrap().1.replace("HALF", "\\ud83d");
    client.write(frame(body.replace('😀', "\\ud83d\\ude00")));
    let seen = text.replace("HALF", "?");
    assert_eq!(Buffer::new(&seen, "utf-16").slice(&client.diagnostics(0)[0]["range"]), "rte");
}

#[test]
fn closing_or_losing_an_edit_clears_the_diagnostics() {
    let mut client = rich_client("utf-16");
    let closing =
        frame(json!({ "method": "textDocument/didClose", "params": { "textDocument": { "uri": URI } } }));
    for last in [closing, changing(1, json!([{ "range": { "start": 0 }, "text": "" }]))] {
        assert_eq!(list(&client.open(&KERNEL.replace("ret;", "rte;"))).len(), 1);
        client.write(last);
        let cleared = client.wait_for(|message| message["method"] == "textDocument/publishDiagnostics");
        assert_eq!(cleared["params"], json!({ "uri": URI, "diagnostics": [] }));
        assert_eq!(code(client.try_ask("foldingRange", json!({}))), -32602);
    }
    assert_eq!(field(&json!(client.passed), "method"), ["window/showMessage"]);
}

#[test]
fn a_fix_mends_its_diagnostic_in_every_encoding_and_line_end() {
    for (encoding, line_end) in ENCODINGS.into_iter().flat_map(|it| ["\n", "\r\n", "\r"].map(|end| (it, end)))
    {
        let good = KERNEL.replace('\n', line_end);
        let bad = good.replace("ld.global", "ld.glbal");
        let (mut client, buffer) = (rich_client(encoding), Buffer::new(&bad, encoding));
        let found = client.open(&bad);
        assert_eq!((field(&found, "code"), &found[0]["severity"]), (vec![json!("bad-modifier")], &json!(1)));
        assert_eq!(buffer.slice(&found[0]["range"]), ".glbal");

        let start = buffer.position("/*");
        let mut ask = |range, only| {
            client
                .ask("codeAction", json!({ "range": range, "context": { "diagnostics": [], "only": only } }))
        };
        assert_eq!(ask(lines(0, 1), Value::Null), json!([]));
        assert_eq!(ask(lines(0, 99), json!(["refactor"])), json!([]));
        let actions = ask(json!({ "start": start, "end": start }), json!(["quickfix"]));
        let change = &actions[0]["edit"]["documentChanges"][0];
        assert_eq!((&actions[0]["diagnostics"], &change["textDocument"]["version"]), (&found, &json!(0)));
        assert_eq!(buffer.edited(&change["edits"]), good);
        let edit = &change["edits"][0];
        client.write(changing(1, json!([{ "range": edit["range"], "text": edit["newText"] }])));
        assert_eq!(client.diagnostics(1), json!([]));
    }
}

#[test]
fn a_byte_order_mark_is_a_character_of_the_first_line() {
    let text = "\u{FEFF}.version 8.0 .target sm_80 .entry k() { rte; }";
    for encoding in ENCODINGS {
        let (found, buffer) = (rich_client(encoding).open(text), Buffer::new(text, encoding));
        let marked: Vec<_> = list(&found).iter().map(|it| buffer.slice(&it["range"])).collect();
        assert_eq!(marked, ["\u{FEFF}", "rte"]);
    }
}

#[test]
fn a_client_gets_only_what_it_can_take() {
    let text = KERNEL.replace("base, address", "base, address, base");
    let buffer = Buffer::new(&text, "utf-16");
    let related = &rich_client("utf-16").open(&text)[0]["relatedInformation"];
    assert_eq!(related[0]["location"]["range"]["start"], buffer.position("base"));

    let mut client = Client::with(json!({ "textDocument": { "foldingRange": { "rangeLimit": 1 } } }));
    assert_eq!(client.open(&text)[0].get("relatedInformation"), None);
    assert_eq!(client.capabilities["renameProvider"], true);
    assert_eq!(client.capabilities["codeActionProvider"], false);
    assert_eq!(client.ask("hover", buffer.at("ret"))["contents"]["kind"], "plaintext");
    let symbols = client.ask("documentSymbol", json!({}));
    assert_eq!(field(&symbols, "containerName"), [Value::Null, Value::Null, json!("copy"), json!("copy")]);
    assert_eq!(client.ask("foldingRange", json!({})), json!([{ "startLine": 6, "endLine": 22 }]));
    let renamed = client.ask("rename", json!({ "position": buffer.position("AGAIN"), "newName": "TOP" }));
    assert_eq!(buffer.edited(&renamed["changes"][URI]), text.replace("AGAIN", "TOP"));
}

#[test]
fn a_hover_explains_and_gives_the_value_and_the_cost() {
    let (mut client, buffer) = opened(KERNEL);
    let register = hover_text(&mut client, buffer.at("%r1, 128"));
    assert!(register.contains("Declared on line 10.") && register.ends_with("Value: `tid.x`"), "{register}");
    let load = hover_text(&mut client, buffer.at("ld.global"));
    assert!(load.contains("Cost: 32 sectors · lanes are 128 bytes apart"), "{load}");
    assert!(hover_text(&mut client, buffer.at("_Z4")).contains("`copy(float*)`"));
    assert_eq!(buffer.slice(&client.ask("hover", buffer.at("lobal.f32"))["range"]), ".global");
    assert_eq!(client.ask("hover", buffer.at("😀")), Value::Null);
}

#[test]
fn the_documents_text_is_never_markup() {
    let name = "a`![i](http://x.test)<b>*`<i>`";
    let text = format!("{HEADER}.file 1 \"{name}\"\n.entry k() {{ .loc 1 2 3\n.pragma \"{name}\"; ret; }}");
    let (mut client, buffer) = opened(&text);
    let mut quotations = 0;
    for needle in [".loc", "\"a`", ".pragma", ".file"] {
        let hover = client.ask("hover", buffer.at(needle));
        let markdown = hover["contents"]["value"].as_str().unwrap_or_default();
        quotations += usize::from(markdown.contains("x.test"));
        for event in pulldown_cmark::Parser::new(markdown) {
            use pulldown_cmark::{Event, Tag};
            let is_ours = matches!(event, Event::Start(Tag::Paragraph | Tag::Strong) | Event::End(_));
            assert!(is_ours || matches!(event, Event::Text(_) | Event::Code(_)), "{event:?} in {markdown}");
        }
    }
    assert!(quotations > 0);
}

#[test]
fn hints_give_values_loops_and_wasteful_accesses_within_the_range() {
    let (mut client, buffer) = opened(KERNEL);
    let hints = client.ask("inlayHint", json!({ "range": lines(0, 99) }));
    let after = |text: &str| -> Vec<_> {
        let here =
            list(&hints).iter().filter(|hint| KERNEL[..buffer.offset(&hint["position"])].ends_with(text));
        here.map(|hint| hint["label"].as_str().unwrap()).collect()
    };
    assert_eq!(after("[address];"), ["x[32·tid.x]", "⚠ 32 sectors"]);
    assert_eq!(after("AGAIN:"), ["k = 0, 1, … for 8 rounds"]);
    let one_line = client.ask("inlayHint", json!({ "range": lines(15, 16) }));
    assert_eq!(field(&one_line, "label"), after("[address];"));
    assert!(one_line[1]["tooltip"].as_str().unwrap().contains("128 bytes apart"));
}

#[test]
fn completion_replaces_what_is_typed() {
    let text = KERNEL.replace("ld.global.f32", "ld.gl .f32");
    let (mut client, buffer) = opened(&text);
    let found = client.ask("completion", buffer.at(" .f32 value, ["));
    assert_eq!(field(&found["items"], "label"), [".global"]);
    assert_eq!(
        buffer.edited(&json!([found["items"][0]["textEdit"]])),
        KERNEL.replace("global.f32", "global .f32")
    );
    assert_eq!(field(&client.ask("completion", buffer.at("ress];"))["items"], "label"), ["address"]);
    assert_eq!(client.ask("completion", buffer.at("😀"))["items"], json!([]));
}

#[test]
fn a_name_leads_to_its_declaration_and_its_uses() {
    let (mut client, buffer) = opened(KERNEL);
    for (used, declared) in [("total]", "total;"), ("];\n    mov.u32 %r2", "address;"), ("%r2, 8", "%r<")] {
        assert_eq!(client.ask("definition", buffer.at(used))["range"]["start"], buffer.position(declared));
    }
    assert_eq!(client.ask("definition", buffer.at("%tid")), Value::Null);
    for (is_included, expected) in [(true, &[10, 14, 15][..]), (false, &[14, 15])] {
        let params = json!({ "position": buffer.position("address;"), "context": { "includeDeclaration": is_included } });
        let found = client.ask("references", params);
        assert_eq!(
            Vec::from_iter(list(&found).iter().map(|it| it["range"]["start"]["line"].clone())),
            expected
        );
        assert!(list(&found).iter().all(|it| it["uri"] == URI && buffer.slice(&it["range"]) == "address"));
    }
    assert_eq!(field(&client.ask("documentHighlight", buffer.at("address]")), "kind"), [1, 3, 2]);
}

#[test]
fn a_list_of_branch_targets_refers_to_its_labels() {
    let (mut client, buffer) = opened(".entry k() { ways: .branchtargets A; brx.idx 0, ways; A: bra A ; }");
    for at in ["A;", "A:", "A ;"] {
        let found = client.ask("documentHighlight", buffer.at(at));
        let starts = Vec::from_iter(list(&found).iter().map(|it| it["range"]["start"].clone()));
        assert_eq!(starts, ["A;", "A:", "A ;"].map(|it| buffer.position(it)));
    }
}

#[test]
fn a_rename_changes_every_use_or_says_why_not() {
    let (mut client, buffer) = opened(KERNEL);
    assert_eq!(buffer.slice(&client.ask("prepareRename", buffer.at("otal]"))), "total");
    assert_eq!(client.ask("prepareRename", buffer.at("ret")), Value::Null);
    let refused = client.try_ask("prepareRename", buffer.at("%r2"));
    assert!(
        refused["error"]["message"]
            .as_str()
            .unwrap()
            .starts_with("cannot rename `%r2`: the name is one of a range")
    );

    let mut rename =
        |at, new| client.try_ask("rename", json!({ "position": buffer.position(at), "newName": new }));
    for (at, old, new) in [("value, [", "value", "%v"), ("total]", "total", "sum"), ("%r<", "%r", "%n")] {
        let edits = &rename(at, new)["result"]["documentChanges"][0]["edits"];
        assert_eq!(buffer.edited(edits), KERNEL.replace(old, new));
    }
    let refusals = [
        ("base", "value", "already declared"),
        ("base", "total", "would change what some other use"),
        ("base", "1st", "not a valid name"),
        ("%r1", "%one", "one of a range"),
        ("%tid", "%t", "does not declare it"),
    ];
    for (at, new, reason) in refusals {
        let response = rename(at, new);
        let message = response["error"]["message"].as_str().unwrap();
        assert!(message.contains(&format!("`{at}` to `{new}`")) && message.contains(reason), "{message}");
        assert_eq!(code(response), -32803);
    }
}

#[test]
fn symbols_and_folds_follow_the_structure() {
    let text = format!(
        "{KERNEL}.func f();\n.func f() {{\n{{\n.param .b32 argument;\n.local .b32 own; }}\nUNUSED: B0: t: .branchtargets B<1>;}}"
    );
    let (mut client, buffer) = opened(&text);
    let symbols = client.ask("documentSymbol", json!({}));
    assert_eq!(field(&symbols, "name"), ["total", "copy", "f"]);
    assert_eq!(field(&symbols[1]["children"], "name"), ["x", "AGAIN"]);
    assert_eq!(field(&symbols[2]["children"], "name"), ["own", "B0", "t"]);
    assert_eq!(buffer.slice(&symbols[1]["selectionRange"]), "_Z4copyPf");
    assert_eq!(buffer.slice(&symbols[1]["range"]), KERNEL[KERNEL.find(".entry").unwrap()..].trim_end());
    let folds = client.ask("foldingRange", json!({}));
    assert_eq!(field(&folds, "startLine"), [6, 7, 25, 26]);
    assert_eq!(field(&folds, "endLine"), [22, 22, 29, 28]);
}

#[test]
fn tokens_are_coloured_by_meaning_and_end_with_their_line() {
    let long = "// a comment that makes the text longer than one slice\r\n".repeat(400);
    let text = format!("{KERNEL}{long}/* é\r\n😀 */ .section .debug_str {{ .b8 77 }} // end");
    for encoding in ENCODINGS {
        let (mut client, buffer) = (rich_client(encoding), Buffer::new(&text, encoding));
        client.open(&text);
        let all = buffer.tokens(&client.ask("semanticTokens/full", json!({})), &client);
        let types = |word| Vec::from_iter(all.iter().filter(|it| it.0 == word).map(|it| it.1.as_str()));
        assert_eq!((types("AGAIN"), types("x")), (vec!["label"; 2], vec!["parameter"; 2]));
        assert_eq!((types("total"), types("base")), (vec!["property"; 2], vec!["variable"; 3]));
        assert_eq!(types(long.lines().next().unwrap()).len(), 400);
        assert_eq!(Vec::from_iter(all[all.len() - 3..].iter().map(|it| it.0)), ["/* é", "😀 */", "// end"]);
        let some =
            buffer.tokens(&client.ask("semanticTokens/range", json!({ "range": lines(15, 16) })), &client);
        let words = Vec::from_iter(some.iter().map(|it| it.0));
        assert_eq!(words, ["/* é😀 */", "ld", ".global", ".f32", "value", "address"]);
    }
}

#[test]
fn formatting_is_that_of_fmt_with_the_editors_line_ends() {
    let (formatted, options) =
        (run_on(&["fmt", "-"], KERNEL).stdout, json!({ "options": { "tabSize": 2, "insertSpaces": true } }));
    assert_ne!(formatted, KERNEL);
    for line_end in ["\n", "\r\n", "\r"] {
        let [text, formatted] = [KERNEL, &formatted].map(|text| text.replace('\n', line_end));
        let (mut client, buffer) = opened(&text);
        assert_eq!(buffer.edited(&client.ask("formatting", options.clone())), formatted);
        client.write(changing(1, json!([{ "text": formatted }])));
        assert_eq!(client.ask("formatting", options.clone()), json!([]));
    }
}

#[test]
fn a_burst_of_edits_is_not_checked_once_for_each() {
    let (mut client, _) = opened(KERNEL);
    let edit = |version| changing(version, json!([{ "range": lines(22, 22), "text": "rte;\n" }]));
    client.write(String::from_iter((1..=100).map(edit)));
    assert_eq!(list(&client.diagnostics(100)).len(), 100);
    assert!(client.passed.len() < 10, "{} checks", client.passed.len());
}

#[test]
fn a_check_gives_way_to_requests_and_a_request_to_its_cancellation() {
    let body = String::from_iter((0..5000).map(|count| format!("add.s32 %r1, %r{count}, {count};\n")));
    let mut client = rich_client("utf-16");
    let ask = |id, method: &str| {
        let params = json!({ "textDocument": { "uri": URI }, "range": lines(0, 9999), "position": { "line": 0, "character": 1 } });
        frame(json!({ "id": id, "method": format!("textDocument/{method}"), "params": params }))
    };
    let cancel = frame(json!({ "method": "$/cancelRequest", "params": { "id": "hints" } }));
    let text = format!("{HEADER}.entry k() {{ .reg .b32 %r<5000>;\n{body}}}");
    client.write(opening(&text) + &ask("hints", "inlayHint") + &ask("hover", "hover") + &cancel);
    assert_eq!(code(client.response()), -32800);
    assert!(client.response()["result"].is_object());
    assert_eq!(client.passed, [] as [Value; 0]);
    assert_eq!(client.diagnostics(0), json!([]));
}

/// All that the server says of its document. A request at a place must not fail there either.
fn answers(client: &mut Client, position: &Value) -> Vec<Value> {
    let params = json!({
        "position": position,
        "range": lines(0, 9999),
        "context": { "includeDeclaration": true, "diagnostics": [] },
        "options": { "tabSize": 4, "insertSpaces": true },
    });
    let methods = [
        "semanticTokens/full",
        "formatting",
        "inlayHint",
        "documentSymbol",
        "foldingRange",
        "hover",
        "completion",
        "definition",
        "references",
    ];
    methods.map(|method| client.ask(method, params.clone())).into()
}

#[test]
fn random_edits_give_what_a_fresh_open_gives() {
    const PIECES: [&str; 16] = [
        "",
        "é",
        "😀",
        "漢",
        "\u{FEFF}",
        "\u{2028}",
        "\n",
        "\r",
        "\r\n",
        ";",
        "}",
        "/* 😀\r\n é */",
        "// ñ",
        " %r1",
        "\"ü",
        "add.s32 %r1, %r2, 1;",
    ];
    for (seed, encoding) in ENCODINGS.into_iter().enumerate() {
        let mut rng = fastrand::Rng::with_seed(seed as u64);
        let (mut edited, mut fresh, mut text) = (rich_client(encoding), rich_client(encoding), String::new());
        for round in 0..60 {
            if round % 10 == 0 {
                text =
                    KERNEL.replace('\n', ["\n", "\r\n", "\r"][rng.usize(..3)]).replace("ret", "/*漢😀*/ret");
                edited.open(&text);
            }
            let mut changes = Vec::new();
            for _ in 0..rng.usize(1..4) {
                let places = places(&text, encoding);
                let first = rng.usize(..places.len());
                let [start, end] =
                    [first, (first + rng.usize(..6)).min(places.len() - 1)].map(|index| places[index]);
                let [from, to] = [start, end].map(|(offset, line, column)| {
                    let is_line_end = offset == text.len() || text[offset..].starts_with(['\r', '\n']);
                    json!({ "line": line, "character": column + if is_line_end { rng.u64(..3) * 50 } else { 0 } })
                });
                let piece = PIECES[rng.usize(..PIECES.len())];
                changes.push(json!({ "range": { "start": from, "end": to }, "text": piece }));
                text.replace_range(start.0..end.0, piece);
            }
            edited.write(changing(round + 1, changes.into()));
            let found = edited.diagnostics(round + 1);
            assert_eq!(found, fresh.open(&text), "{encoding}: {text:?}");

            let (_, line, character) = rng.choice(places(&text, encoding)).unwrap();
            let position = json!({ "line": line, "character": character });
            let said = answers(&mut edited, &position);
            assert_eq!(said, answers(&mut fresh, &position), "{encoding}: {text:?}");
            // Both could be wrong alike, so the places must also be those of the text.
            let buffer = Buffer::new(&text, encoding);
            assert!(list(&found).iter().all(|it| buffer.range(&it["range"]).end <= text.len()));
            for (word, _) in buffer.tokens(&said[0], &edited).into_iter().filter(|it| it.1 == "comment") {
                assert!(!word.contains(['\r', '\n']) && !word.is_empty(), "{word:?}");
            }
        }
    }
}
