//! The `forge-mcp` binary: command line, configuration and daemon. Only it reads the environment and working folder.

mod cli;
mod commands;
mod daemon;
mod facade;
mod home;
mod http;
mod logging;
mod options;

use std::process::ExitCode;

fn main() -> ExitCode {
    let invocation = cli::Invocation::parse();
    // One thread: calls keep the order in which they came, and a process per agent stays small.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime can be built");
    let outcome = runtime.block_on(commands::run(invocation));
    // A read of standard input that is still blocked would hold up an orderly shutdown.
    runtime.shutdown_background();
    outcome.unwrap_or_else(|error| {
        eprintln!("forge-mcp: {error:#}");
        ExitCode::FAILURE
    })
}
