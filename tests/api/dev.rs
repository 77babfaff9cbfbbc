use std::collections::HashMap;
use std::path::Path;

use hotseat::dev::{Process, Scratch};
use nix::sys::signal::Signal;

use crate::support::*;

/// Returns the process, the `curl` line that it printed, and the variables that it wrote.
pub fn start_dev(folder: &Path) -> (Process, String, HashMap<String, String>) {
    let mut command = Process::command(HOTSEAT, Signal::SIGKILL);
    command
        .args([
            "dev",
            "--listen=127.0.0.1:0",
            "--metrics-listen=127.0.0.1:0",
            "--data-dir",
        ])
        .arg(folder);
    let (process, curl) = Process::start(&mut command, &folder.join("output"), "curl ").unwrap();
    let variable = |line: &str| {
        line.strip_prefix("export ")?
            .split_once('=')
            .map(|(name, value)| (name.into(), value.into()))
    };
    (
        process,
        curl,
        std::fs::read_to_string(folder.join("env"))
            .unwrap()
            .lines()
            .filter_map(variable)
            .collect(),
    )
}

fn address(url: &str) -> std::net::SocketAddr {
    url.rsplit(['@', '/'])
        .find_map(|part| part.parse().ok())
        .unwrap()
}

#[tokio::test]
async fn dev_sells_seats_keeps_its_data_and_takes_its_servers_with_it() {
    let scratch = Scratch::new().unwrap();
    let hold = async |curl: &str, variables: &HashMap<String, String>| {
        let quoted: Vec<_> = curl.split('\'').skip(1).step_by(2).collect();
        let value = |index: usize| quoted[index].split_once(": ").unwrap().1;
        let path = curl
            .split(' ')
            .nth(1)
            .unwrap()
            .strip_prefix(&variables["HOTSEAT_URL"])
            .unwrap();
        let client =
            Client::new(address(&variables["HOTSEAT_URL"])).header("authorization", value(0));
        client
            .header("x-user-id", value(1))
            .key(value(2))
            .try_send("POST", path, quoted[3].into())
            .await
            .unwrap()
    };

    let (mut process, curl, first) = start_dev(scratch.path());
    let booking = hold(&curl, &first).await.expect(201);
    process.end(Signal::SIGKILL).unwrap();
    for store in ["DATABASE_URL", "REDIS_URL"] {
        eventually(true, async || {
            tokio::net::TcpStream::connect(address(&first[store]))
                .await
                .is_err()
        })
        .await;
    }
    eventually(false, async || {
        scratch.path().join("postgres/data/postmaster.pid").exists()
    })
    .await;

    let (mut process, curl, second) = start_dev(scratch.path());
    assert_eq!(hold(&curl, &second).await.expect(200), booking);
    assert_eq!(second["HOTSEAT_ADMIN_KEY"], first["HOTSEAT_ADMIN_KEY"]);
    assert!(process.end(Signal::SIGINT).unwrap().success());
    assert!(
        tokio::net::TcpStream::connect(address(&second["DATABASE_URL"]))
            .await
            .is_err()
    );
}
