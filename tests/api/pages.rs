use crate::support::*;

#[tokio::test]
async fn pages_are_served_under_a_strict_policy_and_only_dev_signs_anyone_in() {
    let world = World::new().await;
    for (path, content_type) in [
        ("/", "text/html"),
        ("/docs", "text/html"),
        ("/web/picker.js", "text/javascript"),
    ] {
        let page = world.public().get(path).await;
        let header = |name| page.headers[name].to_str().unwrap();
        assert!(
            header("content-type").starts_with(content_type)
                && header("content-security-policy").starts_with("default-src 'none'")
        );
        world
            .public()
            .header("if-none-match", header("etag"))
            .get(path)
            .await
            .expect(304);
    }
    world
        .public()
        .get("/web/..%2Feslint.config.js")
        .await
        .refused(404, "NOT_FOUND");
    world
        .public()
        .post("/demo/fan-token", Value::Null)
        .await
        .refused(404, "NOT_FOUND");
}

#[tokio::test]
async fn only_the_origins_that_are_listed_may_call_from_a_browser() {
    let mut world = World::new().await;
    let is_allowed = async |world: &World, origin| {
        let preflight = world
            .public()
            .header("origin", origin)
            .header("access-control-request-method", "POST");
        preflight
            .send("OPTIONS", "/v1/shows/night/holds", Value::Null)
            .await
            .headers
            .contains_key("access-control-allow-origin")
    };
    assert!(!is_allowed(&world, "https://shop.example").await);
    world.restart_with(&[(
        "HOTSEAT_ALLOWED_ORIGINS",
        "https://SHOP.example/, http://localhost:3000",
    )]);
    assert!(
        is_allowed(&world, "https://shop.example").await
            && !is_allowed(&world, "https://shop.example.org").await
    );
}

#[tokio::test]
async fn the_public_can_list_cities_and_read_a_shows_details() {
    let world = World::new().await;
    world
        .admin()
        .put(
            "/v1/theatres/empty",
            json!({"name": "Empty", "city": "Pune", "timezone": "UTC"}),
        )
        .await
        .expect(201);
    assert_eq!(
        world.public().get("/v1/cities").await.expect(200)["items"],
        json!([{"name": "BLR"}])
    );
    let show = world
        .public()
        .get("/v1/shows/night/details")
        .await
        .expect(200);
    assert_eq!(
        [
            &show["movie"]["title"],
            &show["theatre"]["name"],
            &show["currency_decimals"]
        ],
        [&json!("Monsoon"), &json!("Orion"), &json!(2)]
    );
}

#[tokio::test]
async fn a_layout_is_compressed_for_those_who_ask() {
    let world = World::new().await;
    let path = "/v1/shows/night/layout?format=rows";
    let browser = world.public().header("accept-encoding", "br, gzip");
    let answer = browser.open(path).await;
    browser
        .header("if-none-match", answer.headers()["etag"].to_str().unwrap())
        .get(path)
        .await
        .expect(304);
    let unpacked: Value = serde_json::from_reader(flate2::read::GzDecoder::new(
        &*answer.bytes().await.unwrap(),
    ))
    .unwrap();
    assert_eq!(unpacked, world.public().get(path).await.expect(200));
}
