//! The script's thread: QuickJS with its limits, and the few native functions that `api/` needs.

use std::{
    cell::Cell,
    rc::Rc,
    sync::{LazyLock, mpsc::Receiver},
    time::Instant,
};

use browser_driver::MAX_RESULT_BYTES;
use rquickjs::{Context, Ctx, Function, Object, Runtime, Value, context::EvalOptions};
use tokio_util::sync::CancellationToken;

use super::{MAX_COMPUTING_TIME, MAX_MEMORY_BYTES, THREAD_STACK_BYTES, Yielded, out_of_time, url};
use crate::{Error, error::Result};

/// The modules of `api/`, each after those that it imports. They share one scope.
const MODULES: [&str; 7] = [
    include_str!("api/runtime.js"),
    include_str!("api/url.js"),
    include_str!("api/ahead.js"),
    include_str!("api/locator.js"),
    include_str!("api/request.js"),
    include_str!("api/page.js"),
    include_str!("api/index.js"),
];

static API: LazyLock<String> = LazyLock::new(|| {
    let lines = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    let lines = Vec::from_iter(lines.map(|line| line.strip_prefix("export ").unwrap_or(line)));
    format!("(() => {{\n{}\nreturn install;\n}})()", lines.join("\n"))
});

/// Runs a script until nobody sends it replies. `give` takes each of its steps.
pub(super) fn run(
    code: &str,
    stop: CancellationToken,
    replies: Receiver<String>,
    give: impl Fn(Yielded),
) -> Result<()> {
    let deadline = Rc::new(Cell::new(Instant::now() + MAX_COMPUTING_TIME));
    let is_over = {
        let deadline = deadline.clone();
        move || stop.is_cancelled() || Instant::now() > deadline.get()
    };
    // The API catches what a script throws, so only a limit makes the engine itself fail.
    let failure = |_| if is_over() { out_of_time() } else { out_of_memory() };
    let runtime = Runtime::new().map_err(failure)?;
    runtime.set_memory_limit(MAX_MEMORY_BYTES);
    runtime.set_max_stack_size(THREAD_STACK_BYTES / 4);
    runtime.set_interrupt_handler(Some(Box::new(is_over.clone())));
    runtime.set_host_promise_rejection_tracker(Some(Box::new(note_rejection)));
    Context::full(&runtime).map_err(failure)?.with(|cx| {
        let driver = install(&cx, code).map_err(failure)?;
        let mut time_left = MAX_COMPUTING_TIME;
        for reply in replies {
            deadline.set(Instant::now() + time_left);
            let step = advance(&cx, &driver, reply, &is_over).map_err(failure)?;
            if is_over() {
                return Err(out_of_time());
            }
            time_left = deadline.get().saturating_duration_since(Instant::now());
            give(read_step(&step)?);
        }
        Ok(())
    })
}

fn out_of_memory() -> Error {
    Error::Refused(format!("It ran out of its {} MiB of memory.", MAX_MEMORY_BYTES >> 20))
}

fn read_step(json: &str) -> Result<Yielded> {
    if json.len() > MAX_RESULT_BYTES {
        return Err(Error::Refused(format!("A result or an argument is over {} MiB.", MAX_RESULT_BYTES >> 20)));
    }
    serde_json::from_str(json).map_err(|error| Error::Refused(format!("A value cannot leave the script: {error}")))
}

fn evaluate<'js>(cx: Ctx<'js>, source: String, filename: &str) -> rquickjs::Result<Value<'js>> {
    let mut options = EvalOptions::default();
    options.strict = false;
    options.filename = Some(filename.to_owned());
    cx.eval_with_options(source, options)
}

fn compile<'js>(cx: Ctx<'js>, source: String) -> rquickjs::Result<Value<'js>> {
    evaluate(cx, source, "script")
}

/// Sets the API up, and returns the object that drives the script.
fn install<'js>(cx: &Ctx<'js>, code: &str) -> rquickjs::Result<Object<'js>> {
    let native = Object::new(cx.clone())?;
    native.set("compile", Function::new(cx.clone(), compile)?)?;
    native.set("parseUrl", Function::new(cx.clone(), url::parse)?)?;
    native.set("changeUrl", Function::new(cx.clone(), url::change)?)?;
    native.set("parseQuery", Function::new(cx.clone(), url::parse_query)?)?;
    native.set("writeQuery", Function::new(cx.clone(), url::write_query)?)?;
    native.set("matchesUrl", Function::new(cx.clone(), url::matches)?)?;
    native.set("outOfMemory", out_of_memory().to_string())?;
    evaluate(cx.clone(), API.clone(), "api")?.get::<Function<'js>>()?.call((native, code))
}

fn note_rejection<'js>(cx: Ctx<'js>, promise: Value<'js>, reason: Value<'js>, is_handled: bool) {
    let note = cx.globals().get::<_, Function<'js>>("__noteRejection");
    if note.and_then(|note| note.call::<_, ()>((promise, reason, is_handled))).is_err() {
        cx.catch();
    }
}

/// Hands over a reply, and runs the script until it needs the next.
fn advance(cx: &Ctx<'_>, driver: &Object<'_>, reply: String, is_over: impl Fn() -> bool) -> rquickjs::Result<String> {
    driver.get::<_, Function<'_>>("resume")?.call::<_, ()>((reply,))?;
    loop {
        // A job fails only if the engine has ended it.
        if cx.drain_jobs().is_err() || is_over() {
            return Err(rquickjs::Error::Exception);
        }
        if let Some(step) = driver.get::<_, Function<'_>>("next")?.call(())? {
            return Ok(step);
        }
    }
}
