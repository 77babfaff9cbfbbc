use crate::support::*;

async fn ids(world: &World, path: &str) -> Value {
    column(&world.public().get(path).await.expect(200)["items"], "id")
}

#[tokio::test]
async fn a_show_after_midnight_is_listed_under_the_theatres_date() {
    let world = World::new().await;
    world
        .put_show("late", json!({"starts_at": "2130-10-17T19:00:00Z"}))
        .await
        .expect(201);
    let on = async |date| {
        ids(
            &world,
            &format!("/v1/movies/monsoon/shows?city=blr&date={date}"),
        )
        .await
    };
    assert_eq!(
        [on("2130-10-17").await, on("2130-10-18").await],
        [json!(["night"]), json!(["late"])]
    );
    let listed = world
        .public()
        .get("/v1/movies/monsoon/shows?date=2130-10-18")
        .await
        .expect(200);
    assert_eq!(listed["items"][0]["starts_at"], "2130-10-18T00:30:00+05:30");

    world
        .admin()
        .put(
            "/v1/theatres/orion",
            json!({"name": "Orion", "city": "BLR", "timezone": "UTC"}),
        )
        .await
        .expect(200);
    assert_eq!(on("2130-10-17").await, json!(["night", "late"]));
}

#[tokio::test]
async fn only_real_shows_to_come_are_listed_and_only_in_their_city() {
    let world = World::new().await;
    for (movie, terms) in [
        ("secret", json!({"test": true})),
        ("past", json!({"starts_at": "2020-01-01T10:00"})),
    ] {
        world
            .admin()
            .put(
                &format!("/v1/movies/{movie}"),
                json!({"title": movie, "duration_min": 90}),
            )
            .await
            .expect(201);
        world
            .put_show(movie, with(terms, json!({"movie_id": movie})))
            .await
            .expect(201);
        assert_eq!(
            ids(&world, &format!("/v1/movies/{movie}/shows")).await,
            json!([])
        );
    }
    assert_eq!(
        ids(&world, "/v1/cities/BLR/movies").await,
        json!(["monsoon"])
    );
    assert_eq!(ids(&world, "/v1/cities/DEL/movies").await, json!([]));
    assert_eq!(
        ids(&world, "/v1/movies/monsoon/shows?city=DEL").await,
        json!([])
    );
    world
        .public()
        .get("/v1/movies/drought/shows")
        .await
        .refused(404, "NOT_FOUND");
}
