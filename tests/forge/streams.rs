//! Standard input and output that are not pipes. Node clients give a server sockets.

use std::{
    io::{BufRead, BufReader, Write},
    net::Shutdown,
    os::{fd::OwnedFd, unix::net::UnixStream},
};

use serde_json::{Value, json};

use crate::support::{PATIENCE, World, until};

/// Each pair is the client's end and the server's.
fn check(input: (UnixStream, UnixStream), output: (UnixStream, UnixStream)) {
    let world = World::new();
    let mut server = world.command(&[]).stdin(OwnedFd::from(input.1)).stdout(OwnedFd::from(output.1)).spawn().unwrap();
    output.0.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut lines = BufReader::new(output.0).lines();
    let mut ask = |method: &str, params: Value| {
        let request = json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params });
        (&input.0).write_all(format!("{request}\n").as_bytes()).unwrap();
        serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    let client = json!({ "name": "tests", "version": "1" });
    let greeting = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    assert_eq!(ask("initialize", greeting)["serverInfo"]["name"], "forge");

    // Far more than a socket buffers, in both directions.
    let name = "x".repeat(2 << 20);
    let answer = ask("tools/call", json!({ "name": name }));
    assert!(answer["content"][0]["text"].as_str().unwrap().ends_with(&format!("\"{name}\" not found")));

    input.0.shutdown(Shutdown::Write).unwrap();
    until("the server to end", || server.try_wait().unwrap());
    assert!(server.wait().unwrap().success());
}

#[test]
fn a_client_on_two_sockets_is_served_until_it_hangs_up() {
    check(UnixStream::pair().unwrap(), UnixStream::pair().unwrap());
}

#[test]
fn one_socket_can_be_both_input_and_output() {
    let (client, server) = UnixStream::pair().unwrap();
    check((client.try_clone().unwrap(), server.try_clone().unwrap()), (client, server));
}
