use std::process::Command;

use futures_util::future::join_all;

use crate::support::*;

async fn scan_on(world: &World, show: &str, ticket: &Value, scan_id: &str) -> Answer {
    let scan = json!({"code": ticket["code"], "show_id": show, "scan_id": scan_id});
    world
        .public()
        .bearer(&world.secrets.scanner_key)
        // A refusal quotes it, and a repeated scan is to get the very same body.
        .header("x-request-id", scan_id)
        .post("/v1/check-ins", scan)
        .await
}

async fn scan(world: &World, ticket: &Value) -> Answer {
    scan_on(world, "night", ticket, &rand::random::<u64>().to_string()).await
}

#[track_caller]
fn is_invalid(answer: Answer, reason: &str) {
    assert_eq!(answer.refused(422, "INVALID_TICKET")["reason"], reason);
}

fn path(ticket: &Value, action: &str) -> String {
    format!(
        "/v1/tickets/{}/{action}",
        ticket["ticket_id"].as_str().unwrap()
    )
}

fn output(command: &mut Command) -> String {
    String::from_utf8(command.output().expect("scripts/test installs it").stdout).unwrap()
}

/// The text of a PDF, and what a reader makes of each page's QR code.
pub fn read_pdf(world: &World, pdf: &[u8]) -> (String, Vec<String>) {
    let folder = world.scratch.path();
    let pages = pdf
        .windows(11)
        .filter(|bytes| bytes == b"/Type/Page/")
        .count();
    std::fs::write(folder.join("tickets.pdf"), pdf).unwrap();
    output(Command::new("pdftoppm").current_dir(folder).args([
        "-gray",
        "-r",
        "100",
        "tickets.pdf",
        "page",
    ]));
    let codes = output(
        Command::new("zbarimg")
            .current_dir(folder)
            .args(["--quiet", "--raw"])
            .args((1..=pages).map(|page| format!("page-{page}.pgm"))),
    );
    (
        output(
            Command::new("pdftotext")
                .current_dir(folder)
                .args(["tickets.pdf", "-"]),
        ),
        codes.lines().map(Into::into).collect(),
    )
}

#[tokio::test]
async fn the_pdf_has_a_page_a_ticket_whose_code_an_independent_reader_can_scan() {
    let world = World::new().await;
    let title = format!("किस्सा क्षण கொடி Amélie <b> {}end", "very long ".repeat(20));
    world
        .admin()
        .put(
            "/v1/movies/monsoon",
            json!({"title": title, "duration_min": 90}),
        )
        .await
        .expect(200);
    let asha = world.fan("asha");
    let hold = world.fan("asha").hold(&["A1", "C2"]).await.expect(201);
    let pdf = format!(
        "/v1/bookings/{}/tickets.pdf",
        hold["booking_id"].as_str().unwrap()
    );
    asha.get(&pdf).await.refused(404, "NOT_FOUND");
    let sale = asha.confirm(&hold).await.expect(200);
    assert_eq!(
        (column(&sale["tickets"], "seat"), &hold["tickets"]),
        (json!(["A1", "C2"]), &json!([]))
    );

    let (text, codes) = read_pdf(&world, &asha.open(&pdf).await.bytes().await.unwrap());
    assert_eq!(json!(codes), column(&sale["tickets"], "code"));
    for wanted in [
        "किस्सा",
        "கொடி",
        "Amélie <b>",
        "end",
        "Orion · Audi",
        "Seat C2",
        "Balcony",
        "17 Oct 2130, 22:00 IST",
    ] {
        assert!(text.contains(wanted), "{wanted} is not in {text}");
    }
    let qr = asha.get(&path(&sale["tickets"][0], "qr.svg")).await;
    assert!(
        qr.headers["content-type"] == "image/svg+xml" && qr.body.as_str().unwrap().contains("<svg")
    );
    for path in [pdf, path(&sale["tickets"][0], "qr.svg")] {
        world.fan("ravi").get(&path).await.refused(404, "NOT_FOUND");
    }
}

#[tokio::test]
async fn of_fifty_scanners_one_lets_the_fan_in() {
    let world = World::with_show(json!({"cancellation": "standard"})).await;
    let asha = world.fan("asha");
    let sale = world.fan("asha").buy(&["A1", "A2"]).await;
    let ticket = &sale["tickets"][0];
    let scan_ids = (0..50)
        .map(|scanner| scanner.to_string())
        .collect::<Vec<_>>();
    let scan_all = || {
        join_all(
            scan_ids
                .iter()
                .map(|id| scan_on(&world, "night", ticket, id)),
        )
    };
    let first = scan_all().await;
    assert_eq!(
        [200, 409].map(|status| first
            .iter()
            .filter(|answer| answer.status == status)
            .count()),
        [1, 49]
    );
    let used_at = &asha.read(&sale).await["tickets"][0]["checked_in_at"];
    assert!(
        used_at.is_string()
            && first
                .iter()
                .all(|answer| answer.body["checked_in_at"] == *used_at)
    );
    assert_eq!(
        world
            .admin()
            .get("/v1/shows/night/check-ins")
            .await
            .expect(200),
        json!({"tickets": 2, "checked_in": 1})
    );
    asha.act(&sale, "cancel", Value::Null)
        .await
        .refused(409, "CANCELLATION_NOT_ALLOWED");
    asha.act(&sale, "cancel", json!({"seats": ["A2"]}))
        .await
        .expect(200);
    let reissued = asha
        .post(&path(ticket, "reissue"), Value::Null)
        .await
        .expect(200);
    scan(&world, &reissued)
        .await
        .refused(409, "ALREADY_CHECKED_IN");

    asha.delete(&path(ticket, "check-in"))
        .await
        .refused(403, "FORBIDDEN");
    world
        .admin()
        .delete(&path(ticket, "check-in"))
        .await
        .expect(204);
    assert!(
        scan_all()
            .await
            .iter()
            .zip(&first)
            .all(|(again, first)| again.body == first.body)
    );
    let admitted = scan_on(&world, "night", &reissued, "last")
        .await
        .expect(200);
    world
        .admin()
        .post("/v1/shows/night/cancel", Value::Null)
        .await
        .expect(200);
    assert_eq!(
        scan_on(&world, "night", &reissued, "last")
            .await
            .expect(200),
        admitted
    );
}

#[tokio::test]
async fn a_void_code_is_refused_with_its_reason() {
    let mut world = World::new().await;
    world.put_show("day", json!({})).await.expect(201);
    let sale = world.fan("asha").buy(&["A1", "A2", "A3"]).await;
    let [reissued, cancelled, kept] = [0, 1, 2].map(|index| &sale["tickets"][index]);
    let code = kept["code"].as_str().unwrap();
    for forged in [
        String::new(),
        "क".into(),
        code[1..].into(),
        format!(
            "{}{}",
            if code.starts_with('A') { 'B' } else { 'A' },
            &code[1..]
        ),
    ] {
        is_invalid(scan(&world, &json!({"code": forged})).await, "FORGED");
    }
    is_invalid(scan_on(&world, "day", kept, "1").await, "WRONG_SHOW");
    world
        .fan("ravi")
        .post(&path(reissued, "reissue"), Value::Null)
        .await
        .refused(404, "NOT_FOUND");
    let new = world
        .fan("asha")
        .post(&path(reissued, "reissue"), Value::Null)
        .await
        .expect(200);
    is_invalid(scan(&world, reissued).await, "REISSUED");
    world
        .admin()
        .act(&sale, "cancel", json!({"seats": ["A2"]}))
        .await
        .expect(200);
    let resold = world.fan("ravi").buy(&["A2"]).await;
    is_invalid(scan(&world, cancelled).await, "CANCELLED");
    scan(&world, &resold["tickets"][0]).await.expect(200);

    let new_key = "n".repeat(32);
    for (keys, status) in [
        (new_key.clone(), 422),
        (format!("{new_key},{}", world.secrets.signing_key), 200),
    ] {
        world.restart_with(&[("HOTSEAT_SIGNING_KEY", &keys)]);
        scan(&world, &json!({"code": code.to_lowercase() + "\r\n"}))
            .await
            .expect(status);
    }
    world
        .admin()
        .post("/v1/shows/night/cancel", Value::Null)
        .await
        .expect(200);
    is_invalid(scan(&world, &new).await, "CANCELLED");
}

#[tokio::test]
async fn a_scanner_does_nothing_else_and_nobody_else_scans() {
    let world = World::new().await;
    let sale = world.fan("asha").buy(&["A1"]).await;
    let scanner = world.fan("asha").bearer(&world.secrets.scanner_key);
    for answer in [
        scanner.hold(&["A2"]).await,
        scanner.get("/v1/bookings").await,
        scanner.get("/v1/events").await,
        scanner.release(&sale).await,
    ] {
        answer.refused(403, "FORBIDDEN");
    }
    let scan = json!({"code": sale["tickets"][0]["code"], "show_id": "night"});
    world
        .fan("asha")
        .post("/v1/check-ins", scan)
        .await
        .refused(403, "FORBIDDEN");
}
