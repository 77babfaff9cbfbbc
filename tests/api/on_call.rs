use crate::support::*;

#[tokio::test]
async fn the_hottest_show_comes_first() {
    let world = World::new().await;
    for show in ["noon", "idle"] {
        world.put_show(show, json!({})).await.expect(201);
    }
    let hottest = async || {
        world.fan("asha").key("one").hold(&["A1"]).await;
        for fan in 0..5 {
            world
                .fan(&format!("fan-{fan}"))
                .request_hold("noon", json!({"seats": ["A1"]}))
                .await;
        }
        column(
            &world.admin().get("/v1/hot-shows").await.expect(200)["items"],
            "show_id",
        )
    };
    eventually(json!(["noon", "night"]), hottest).await;
    assert_eq!(
        column(
            &world.admin().get("/v1/hot-shows?limit=1").await.expect(200)["items"],
            "show_id"
        ),
        json!(["noon"])
    );
    world
        .fan("asha")
        .get("/v1/hot-shows")
        .await
        .refused(403, "FORBIDDEN");
}

#[tokio::test]
async fn one_call_closes_or_reopens_all_shows_of_a_movie_or_theatre() {
    let mut world = World::new().await;
    let other = world.start_instance();
    let admin = world.admin();
    admin
        .put(
            "/v1/movies/drought",
            json!({"title": "Drought", "duration_min": 90}),
        )
        .await
        .expect(201);
    let shows = [
        ("dry", json!({"movie_id": "drought"})),
        ("later", json!({"status": "SCHEDULED"})),
        ("over", json!({"starts_at": "2020-01-01T10:00"})),
    ];
    for (show, terms) in shows {
        world.put_show(show, terms).await.expect(201);
    }
    let set = async |of: &str, status: &str| {
        admin
            .put(&format!("/v1/{of}/sales"), json!({"status": status}))
            .await
    };
    let hold = async || world.fan_on(other, "ravi").hold(&["A1"]).await.body["error"].take();
    world.fan_on(other, "asha").hold(&["A1"]).await.expect(201);

    assert_eq!(
        set("movies/monsoon", "CLOSED").await.expect(200)["changed"],
        json!(["night"])
    );
    eventually("NOT_ON_SALE", hold).await;
    assert_eq!(
        set("theatres/orion", "CLOSED").await.expect(200)["changed"],
        json!(["dry"])
    );
    assert_eq!(
        set("theatres/orion", "OPEN").await.expect(200)["changed"],
        json!(["dry", "night"])
    );
    eventually("SEATS_UNAVAILABLE", hold).await;
    set("movies/flood", "CLOSED")
        .await
        .refused(404, "NOT_FOUND");
}
