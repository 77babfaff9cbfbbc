//! What is in `ops/`, on a real Prometheus.

use hotseat::dev::{Process, on_free_port};
use nix::sys::signal::Signal;

use crate::support::*;

const OPS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/ops");

#[test]
fn the_alert_rules_pass_their_unit_tests() {
    let promtool = std::process::Command::new("promtool")
        .args([
            "test",
            "rules",
            &format!("{OPS}/prometheus/alerts_test.yml"),
        ])
        .output();
    let output = promtool.expect("promtool is installed; scripts/test sees to that");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

fn start_prometheus(world: &World) -> (Process, Client) {
    let config = json!({"scrape_configs": [{
        "job_name": "hotseat", "scrape_interval": "500ms", "static_configs": [{"targets": [world.instances[0].metrics]}],
    }]});
    let folder = world.scratch.path();
    std::fs::write(folder.join("prometheus.yml"), config.to_string()).unwrap();
    let started = on_free_port(|port| {
        let mut command = Process::command("prometheus", Signal::SIGKILL);
        command
            .current_dir(folder)
            .args(["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]);
        command.arg(format!("--web.listen-address=127.0.0.1:{port}"));
        let (process, _) = Process::start(
            &mut command,
            &folder.join("prometheus.log"),
            "ready to receive web requests",
        )?;
        Ok((process, Client::new(([127, 0, 0, 1], port).into())))
    });
    started.unwrap()
}

#[tokio::test]
async fn every_panel_of_the_dashboard_has_data_under_load() {
    let shop = Shop::new("stripe", json!({})).await;
    let world = &shop.world;
    let (_process, prometheus) = start_prometheus(world);
    let dashboard: Value = serde_json::from_slice(
        &std::fs::read(format!("{OPS}/grafana/dashboards/release-day.json")).unwrap(),
    )
    .unwrap();
    let targets = dashboard["panels"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|panel| panel["type"] != "row")
        .flat_map(|panel| panel["targets"].as_array().unwrap());
    let queries: Vec<_> = targets
        .map(|target| {
            target["expr"]
                .as_str()
                .unwrap()
                .replace("$__rate_interval", "30s")
        })
        .collect();
    assert!(queries.len() >= 15);

    let empty_queries = async || {
        let sale = shop.asha.hold(&["A1"]).await.expect(201);
        shop.pay(
            &shop
                .start(&sale, &sale["booking_id"].to_string())
                .await
                .expect(201),
        )
        .await;
        world.flush_redis();
        world.fan("ravi").hold(&["A1"]).await.expect(409);
        world
            .public()
            .get("/v1/shows/night/seatmap")
            .await
            .expect(200);
        world
            .admin()
            .act(&sale, "cancel", Value::Null)
            .await
            .expect(200);

        let mut empty = Vec::new();
        for query in &queries {
            let url = reqwest::Url::parse_with_params(
                "http://prometheus/api/v1/query",
                [("query", query)],
            )
            .unwrap();
            let found = prometheus
                .get(&format!("/api/v1/query?{}", url.query().unwrap()))
                .await
                .expect(200);
            if !found["data"]["result"]
                .as_array()
                .unwrap()
                .iter()
                .any(|series| series["value"][1] != "NaN")
            {
                empty.push(query.clone());
            }
        }
        empty
    };
    eventually([""; 0], empty_queries).await;
}
