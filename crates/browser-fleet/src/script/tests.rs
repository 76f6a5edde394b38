use serde_json::json;

use super::*;

/// Runs a script, and answers each call with the number 2. Gives its last step or its failure, and its calls.
async fn run(code: &str) -> (Result<Step>, Vec<Value>) {
    let mut sandbox = Sandbox::new(code.to_owned()).unwrap();
    let timeouts = json!({ "action": 50, "navigation": 50 });
    let mut reply = json!({ "url": "http://a.test/b?c=1", "params": { "who": "Ash" }, "timeouts": timeouts });
    let mut calls = Vec::new();
    loop {
        match sandbox.resume(&reply).await.map(|yielded| yielded.step) {
            Ok(Step::Call(call)) => calls.push(json!([call.tool, call.arguments])),
            Ok(Step::Sleep(milliseconds)) => tokio::time::sleep(Duration::from_millis(milliseconds)).await,
            end => return (end, calls),
        }
        reply = json!({ "value": 2 });
    }
}

async fn check(code: &str, expected: Value) {
    assert_eq!(run(code).await.0.unwrap(), Step::Return(Some(expected.to_string())), "{code}");
}

async fn check_failure(code: &str, line: Option<u32>, part: &str) {
    let (message, place) = match run(code).await.0 {
        Ok(Step::Throw { message, place }) => (message, place),
        Ok(other) => panic!("{code} gave {other:?}"),
        Err(error) => (error.to_string(), None),
    };
    assert!(message.contains(part), "{code} gave {message}");
    assert!(line.is_none() || place.map(|place| place.0) == line, "{code} failed at {place:?}");
}

#[tokio::test]
async fn code_is_a_function_an_expression_or_a_body() {
    for code in [
        "async page => page.locator('a').count();",
        "async function main(page) { return page.locator('a').count() } // done",
        "async ({ page }) => await page.locator('a').count()",
        "await page.locator('a').count()",
        "const links = page.locator('a'); return await links.count()",
    ] {
        check(code, json!(2)).await;
    }
    check("[params.who, new Set([1]), new Map([['a', 1n]])]", json!(["Ash", [1], { "a": "1" }])).await;
}

#[tokio::test]
async fn a_locator_is_the_text_of_its_calls() {
    let code = "page.getByRole('row', { name: /a\"/i }).filter({ has: page.getByText(\"it's\") }).last().fill(7)";
    let target = r#"getByRole("row",{ name: /a"/i }).filter({ has: getByText("it's") }).last()"#;
    assert_eq!(run(code).await.1, [json!(["browser_type", { "target": target, "text": "7" }])]);
    assert_eq!(run("page.locator('aria-ref=f1e2').hover()").await.1, [json!(["browser_hover", { "target": "f1e2" }])]);
}

#[tokio::test]
async fn urls_are_those_of_a_browser() {
    let code = "const url = new URL('../x y?q=1&q=2#h', page.url()); url.searchParams.set('q', 'a&b'); url.port = 81;
        return [url, url.searchParams.get('q'), url.pathname, String(new URLSearchParams({ a: 'b c' }))]";
    check(code, json!(["http://a.test:81/x%20y?q=a%26b#h", "a&b", "/x%20y", "a=b+c"])).await;
}

#[tokio::test]
async fn a_failure_has_its_line() {
    check_failure("async page => {\n  let a = ;\n}", Some(2), "SyntaxError").await;
    check_failure("async page => {\n\n  page.locator('a').tap()\n}", Some(3), "locator has: ").await;
    check_failure("async page => {\n  await page.waitForURL('**/z')\n}", Some(2), "Timeout").await;
    check_failure("async page => {\n  [1].forEach(async () => null.a)\n}", Some(2), "TypeError").await;
    check_failure("async page => ({ title: page.title() })", None, "Add await").await;
    check_failure("new Promise(() => {})", None, "nothing can settle").await;
}

#[tokio::test]
async fn calls_that_are_not_awaited_are_still_made_in_order() {
    let calls = run("async page => { page.locator('a').hover(); page.keyboard.press('b') }").await.1;
    assert_eq!(Vec::from_iter(calls.iter().map(|call| &call[0])), ["browser_hover", "browser_press_key"]);
}

#[tokio::test]
async fn recursion_and_a_hoard_are_errors() {
    check_failure("const f = () => f() + 1; f()", None, "call stack").await;
    check_failure("JSON.parse('['.repeat(1e6))", None, "call stack").await;
    check_failure("globalThis.all = []; for (;;) all.push(new ArrayBuffer(1 << 20))", None, "256 MiB").await;
    check_failure("'a'.repeat(17 << 20)", None, "16 MiB").await;
}

#[tokio::test]
async fn endless_work_is_ended_even_if_it_catches_errors() {
    let endless = [
        "for (;;) try { for (;;); } catch {}",
        "/(a+)+b/.test('a'.repeat(99))",
        "for (;;) await (async () => { for (;;); })().catch(() => {})",
    ];
    futures_util::future::join_all(endless.map(|code| check_failure(code, None, "10 s of processor time"))).await;
}
