use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::net::TcpStream;

use crate::support::*;

#[tokio::test]
async fn a_full_commit_queue_turns_winners_away_and_strands_no_seat() {
    let world = World::new().await;
    world
        .put_screen(
            "big",
            json!([{"name": "All", "rows": [{"label": "A", "category": "Gold", "seats": 3000}]}]),
        )
        .await
        .expect(201);
    world
        .put_show("night", json!({"screen_id": "big"}))
        .await
        .expect(200);
    world.fan("asha").hold(&["A3000"]).await.expect(201);
    world.put_show("quiet", json!({})).await.expect(201);
    hotseat::cli::raise_file_limit().unwrap();
    let stall = world.stall_commits().await;

    let hold = async |seat: u32| {
        (
            seat,
            world
                .fan(&format!("fan-{seat}"))
                .hold(&[&format!("A{seat}")])
                .await,
        )
    };
    let mut holds: FuturesUnordered<_> = (1..=2400).map(hold).collect();
    // Nothing can commit, so the first answer is a refusal for want of room.
    let (seat, first) = holds.next().await.unwrap();
    assert_eq!(first.headers["retry-after"], "1");
    first.refused(503, "UNAVAILABLE");
    world
        .fan("ravi")
        .hold(&["A3000"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");

    let mina = world.fan("mina");
    let quiet_key = world.redis_key_of("quiet").await;
    let granted_although_full = async {
        eventually(1, async || {
            world.redis::<u32>(&["HEXISTS", &quiet_key, "0"])
        })
        .await;
        drop(stall);
    };
    let quiet = tokio::join!(
        mina.request_hold("quiet", json!({"seats": ["A1"]})),
        granted_although_full
    )
    .0;
    let answers: Vec<_> = holds.collect().await;
    assert!(
        answers
            .iter()
            .all(|(_, answer)| [201, 503].contains(&answer.status))
    );
    assert_eq!(
        world.count("booking").await,
        1 + i64::from(quiet.status == 201)
            + answers
                .iter()
                .filter(|(_, answer)| answer.status == 201)
                .count() as i64
    );
    for seat in answers
        .iter()
        .filter(|(_, answer)| answer.status == 503)
        .map(|(seat, _)| *seat)
        .step_by(50)
        .chain([seat])
    {
        world
            .fan(&format!("next-{seat}"))
            .hold(&[&format!("A{seat}")])
            .await
            .expect(201);
    }
}

#[tokio::test]
async fn connections_past_the_limit_are_told_to_come_back() {
    let mut world = World::empty().await;
    world.set("HOTSEAT_MAX_CONNECTIONS", 2);
    world.start_instance();
    let address = world.instances[0].api;
    let silent = [
        TcpStream::connect(address).await.unwrap(),
        TcpStream::connect(address).await.unwrap(),
    ];

    let answer = world.public().hold(&["A1"]).await;
    assert_eq!(answer.headers["retry-after"], "1");
    answer.refused(503, "UNAVAILABLE");
    drop(silent);
    eventually(true, async || {
        world
            .public()
            .try_send("GET", "/healthz", String::new())
            .await
            .is_ok_and(|answer| answer.status == 200)
    })
    .await;
}
