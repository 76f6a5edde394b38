//! A Node program of the tests', which is talked to in lines and ends with its input.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use crate::support::World;

pub struct Program {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Program {
    /// Runs a file of `programs/`, with the home and the temporary folder that the world's servers have.
    pub fn start(world: &World, name: &str, arguments: &[&str]) -> Self {
        let server = world.command(&[]);
        let mut node = Command::new("node");
        node.env_clear().envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))));
        node.arg(format!("{}/tests/forge/programs/{name}", env!("CARGO_MANIFEST_DIR"))).args(arguments);
        node.current_dir(&world.workspace).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = node.spawn().unwrap();
        Self { lines: BufReader::new(process.stdout.take().unwrap()).lines(), process }
    }

    pub fn line(&mut self) -> String {
        self.lines.next().expect("the program goes on").unwrap()
    }

    pub fn ask(&mut self, line: &str) -> String {
        writeln!(self.process.stdin.as_mut().unwrap(), "{line}").unwrap();
        self.line()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.process.wait();
    }
}
