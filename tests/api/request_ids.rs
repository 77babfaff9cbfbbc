//! The id that ties an answer to its request, and to the log.

use std::collections::BTreeSet;

use tokio::net::TcpStream;

use crate::support::*;

/// The header's id, which an error's body has too.
#[track_caller]
fn request_id(answer: &Answer) -> String {
    let id = answer.headers["x-request-id"].to_str().unwrap();
    assert!((1..=128).contains(&id.len()), "{id:?}");
    assert!(id.bytes().all(|byte| byte.is_ascii_graphic()), "{id:?}");
    if answer.status >= 400 {
        assert_eq!(answer.body["request_id"], id);
    }
    id.to_owned()
}

#[tokio::test]
async fn every_answer_has_an_id_of_its_own() {
    let mut world = World::new().await;
    let other = world.start_instance();
    let public = world.public();
    let answers = [
        (public.get("/healthz").await, 200),
        (public.get("/healthz").await, 200),
        (world.public_on(other).get("/healthz").await, 200),
        // These two are served from one rendering.
        (public.get("/v1/shows/night/layout").await, 200),
        (public.get("/v1/shows/night/layout").await, 200),
        (world.fan("asha").hold(&["A1"]).await, 201),
        (public.hold(&["A1"]).await, 401),
        (public.get("/nowhere").await, 404),
        (public.delete("/healthz").await, 405),
        (world.fan("ravi").hold(&["A1"]).await, 409),
        (world.fan("ravi").hold(&["Z1"]).await, 422),
    ];

    let mut ids = BTreeSet::new();
    for (answer, status) in answers {
        assert!(ids.insert(request_id(&answer)), "{answer:?}");
        answer.expect(status);
    }
    let stream = public.open("/v1/shows/night/seatmap/stream").await;
    assert!(stream.headers().contains_key("x-request-id"));
}

#[tokio::test]
async fn a_callers_id_is_kept() {
    let world = World::new().await;
    let longest = "x".repeat(128);
    for id in ["7", "checkout-81", r#"!"\{}~"#, longest.as_str()] {
        let caller = world.public().header("x-request-id", id);
        assert_eq!(request_id(&caller.get("/healthz").await), id);
        assert_eq!(request_id(&caller.get("/nowhere").await), id);
    }
}

#[tokio::test]
async fn an_unfit_id_is_replaced_and_the_request_served() {
    let world = World::new().await;
    let too_long = "x".repeat(129);
    for id in ["", "two words", "a\ttab", "naïve", too_long.as_str()] {
        let caller = world.public().header("x-request-id", id);
        let answer = caller.get("/healthz").await;
        assert_ne!(request_id(&answer), id);
        answer.expect(200);
    }
}

#[tokio::test]
async fn a_connection_that_is_turned_away_gets_an_id() {
    let mut world = World::empty().await;
    world.set("HOTSEAT_MAX_CONNECTIONS", 1);
    world.start_instance();
    let _silent = TcpStream::connect(world.instances[0].api).await.unwrap();

    let answer = world.public().get("/healthz").await;
    request_id(&answer);
    answer.refused(503, "UNAVAILABLE");
}

#[tokio::test]
async fn a_fault_is_logged_with_its_id_and_route() {
    let world = World::new().await;
    let asha = world.fan("asha");
    let hold = asha.hold(&["A1"]).await.expect(201);
    world.fail_changes_to(&hold).await;
    let path = format!("/v1/bookings/{}/release", booking_id(&hold));

    let mut expected = Vec::new();
    for caller in [asha.header("x-request-id", "checkout-81"), asha] {
        let answer = caller.post(&path, Value::Null).await;
        expected.push(json!([request_id(&answer), "POST", path]));
        answer.refused(500, "INTERNAL");
    }
    assert_eq!(expected[0][0], "checkout-81");
    let logged = async || {
        world
            .logged("a request failed")
            .iter()
            .map(|line| json!([line["request_id"], line["method"], line["path"]]))
            .collect::<Vec<_>>()
    };
    eventually(expected, logged).await;
}
