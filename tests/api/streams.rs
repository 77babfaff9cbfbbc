use std::collections::BTreeSet;

use nix::sys::signal::Signal;

use crate::support::*;

/// Keeps a map from the stream, as a client would.
struct Watcher {
    stream: reqwest::Response,
    unread: String,
    unavailable: BTreeSet<String>,
}

impl Watcher {
    async fn new(client: Client, query: &str) -> Self {
        let stream = client
            .open(&format!("/v1/shows/night/seatmap/stream{query}"))
            .await;
        assert_eq!(stream.headers()["content-type"], "text/event-stream");
        Self {
            stream,
            unread: String::new(),
            unavailable: BTreeSet::new(),
        }
    }

    async fn next(&mut self) -> Option<(String, Value)> {
        loop {
            let Some(end) = self.unread.find("\n\n") else {
                let chunk = tokio::time::timeout(PATIENCE, self.stream.chunk())
                    .await
                    .unwrap()
                    .ok()??;
                self.unread += str::from_utf8(&chunk).unwrap();
                continue;
            };
            let message: String = self.unread.drain(..end + 2).collect();
            let field = |name| message.lines().find_map(|line| line.strip_prefix(name));
            if let Some((event, data)) = field("event: ").zip(field("data: ")) {
                return Some((event.into(), serde_json::from_str(data).unwrap()));
            }
        }
    }

    async fn until(&mut self, expected: &[&str]) {
        while !self.unavailable.iter().eq(expected) {
            let (event, data) = self.next().await.unwrap();
            let seats =
                |name: &str| serde_json::from_value::<Vec<String>>(data[name].clone()).unwrap();
            if event == "snapshot" {
                self.unavailable = seats("unavailable").into_iter().collect();
            } else {
                self.unavailable
                    .retain(|seat| !seats("available").contains(seat));
                self.unavailable
                    .extend([seats("held"), seats("sold")].concat());
            }
        }
    }
}

#[tokio::test]
async fn a_watcher_sees_another_instances_holds_sales_and_expiries() {
    let mut world = World::new().await;
    world.start_instance();
    world.fan("asha").buy(&["A1"]).await;
    let mut all = Watcher::new(world.public_on(1), "").await;
    let mut balcony = Watcher::new(world.public_on(1), "?section=Balcony").await;
    all.until(&["A1"]).await;
    let hold = world.fan("ravi").hold(&["B1", "C1"]).await.expect(201);
    all.until(&["A1", "B1", "C1"]).await;
    balcony.until(&["C1"]).await;

    world.flush_redis();
    world.fan("ravi").release(&hold).await.expect(200);
    world
        .patch_show(json!({"hold_seconds": 3}))
        .await
        .expect(200);
    world.fan("mina").hold(&["A2"]).await.expect(201);
    all.until(&["A1", "A2"]).await;
    all.until(&["A1"]).await;
    Watcher::new(world.public(), "").await.until(&["A1"]).await;

    eventually(2.0, async || world.metric("hotseat_watchers").await).await;
    assert!(
        world.instances[1]
            .process
            .end(Signal::SIGTERM)
            .unwrap()
            .success()
    );
    while all.next().await.is_some() {}
}

#[tokio::test]
async fn a_stream_begins_with_a_snapshot_and_ends_with_its_show() {
    let world = World::new().await;
    let mut watcher = Watcher::new(world.public(), "?format=bitmap").await;
    let map = world
        .public()
        .get("/v1/shows/night/seatmap?format=bitmap")
        .await
        .expect(200);
    assert_eq!(watcher.next().await, Some(("snapshot".into(), map)));
    world.admin().delete("/v1/shows/night").await.expect(204);
    // Reloading the show's terms makes a change, which has its prices and no seats.
    while let Some((event, data)) = watcher.next().await {
        assert_eq!((&*event, &data["held"]), ("change", &json!([])));
    }
    world
        .public()
        .get("/v1/shows/night/seatmap/stream")
        .await
        .refused(404, "NOT_FOUND");
}
