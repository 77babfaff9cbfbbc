use crate::support::*;

#[tokio::test]
async fn a_map_comes_as_a_list_or_as_bitmaps_whole_or_by_section() {
    let world = World::new().await;
    world.fan("asha").hold(&["A1", "C2"]).await.expect(201);
    world.fan("ravi").buy(&["A9"]).await;
    world
        .admin()
        .put("/v1/shows/night/blocks/press", json!({"seats": ["C1"]}))
        .await
        .expect(201);
    let map = async |query| {
        world
            .public()
            .get(&format!("/v1/shows/night/seatmap{query}"))
            .await
            .expect(200)
    };

    let whole = json!({
        "layout_version": 1, "availability": "AVAILABLE", "currency": "INR",
        "categories": [{"name": "Gold", "price": 65000, "available": 38}, {"name": "Silver", "price": 30000, "available": 18}],
        "counts": {"available": 56, "held": 2, "sold": 1, "blocked": 1}, "unavailable": ["A1", "A9", "C1", "C2"],
    });
    eventually(whole, async || map("").await).await;
    let bitmap = |map: &Value, name: &str| {
        data_encoding::BASE64
            .decode(map[name].as_str().unwrap().as_bytes())
            .unwrap()
    };
    let bitmaps = map("?format=bitmap").await;
    assert_eq!(bitmap(&bitmaps, "held"), [0x80, 0, 0, 0, 0, 0x40, 0, 0]);
    assert_eq!(bitmap(&bitmaps, "sold"), [0, 0x80, 0, 0, 0, 0x80, 0, 0]);
    assert!(bitmaps.get("unavailable").is_none());

    let balcony = map("?section=Balcony&format=bitmap").await;
    assert_eq!(
        (
            bitmap(&balcony, "held"),
            column(&balcony["categories"], "name")
        ),
        (vec![0x40, 0, 0], json!(["Silver"]))
    );
    assert_eq!(
        map("?section=Stalls").await["unavailable"],
        json!(["A1", "A9"])
    );
    world
        .public()
        .get("/v1/shows/night/seatmap?section=Roof")
        .await
        .refused(404, "NOT_FOUND");

    let layout = world
        .public()
        .get("/v1/shows/night/layout")
        .await
        .expect(200);
    assert_eq!(
        (
            &layout["seats"][41]["id"],
            &layout["sections"][1]["first_seat"]
        ),
        (&json!("C2"), &json!(40))
    );
}

#[tokio::test]
async fn the_etag_depends_only_on_the_content() {
    let mut world = World::new().await;
    let other = world.start_instance();
    let first = world.public().get("/v1/shows/night/seatmap").await;
    assert!(
        first.headers["cache-control"]
            .to_str()
            .unwrap()
            .contains("s-maxage=1")
    );
    let tag = first.headers["etag"].to_str().unwrap();
    let status = async || {
        world
            .public_on(other)
            .header("if-none-match", &format!("\"x\", W/{tag}"))
            .get("/v1/shows/night/seatmap")
            .await
            .status
    };
    assert_eq!(status().await, 304);

    let hold = world.fan("asha").hold(&["A1"]).await.expect(201);
    eventually(200, status).await;
    world.fan("asha").release(&hold).await.expect(200);
    eventually(304, status).await;
}

#[tokio::test]
async fn held_is_not_sold_and_an_expiry_shows_by_itself() {
    let world = World::new().await;
    // Enough pages that one call of the script cannot clear them all.
    world
        .put_screen(
            "long",
            json!([{"name": "All", "rows": [{"label": "A", "category": "Gold", "seats": 6400}]}]),
        )
        .await
        .expect(201);
    world
        .put_show("night", json!({"screen_id": "long"}))
        .await
        .expect(200);
    let (on_sale, blocked): (Vec<_>, Vec<_>) = (1..=6400).partition(|seat| seat % 128 == 0);
    let ids = |seats: Vec<u32>| json!({"seats": seats.iter().map(|seat| format!("A{seat}")).collect::<Vec<_>>()});
    world
        .admin()
        .put("/v1/shows/night/blocks/most", ids(blocked))
        .await
        .expect(201);
    let availability = async || {
        world
            .public()
            .get("/v1/shows/night/seatmap?format=bitmap")
            .await
            .expect(200)["availability"]
            .take()
    };

    let hold = world
        .admin()
        .request_hold("night", ids(on_sale.clone()))
        .await
        .expect(201);
    eventually("ALL_HELD", availability).await;
    world.admin().release(&hold).await.expect(200);
    world
        .patch_show(json!({"hold_seconds": 1}))
        .await
        .expect(200);
    let hold = world
        .admin()
        .request_hold("night", ids(on_sale))
        .await
        .expect(201);
    eventually("EXPIRED", async || {
        world.admin().read(&hold).await["status"].take()
    })
    .await;
    eventually(50, async || {
        world.public().get("/v1/shows/night/seatmap").await.body["counts"]["available"].take()
    })
    .await;
    world.admin().confirm(&hold).await.expect(200);
    eventually("SOLD_OUT", availability).await;
}
