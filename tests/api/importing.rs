use hotseat::formats::plans::import;

use crate::support::*;

const CLEAN: &str = "section,row,number,category,accessible
Stalls,A,1,Gold,yes
Stalls,A,2,Gold,no
Stalls,A,10,Silver,no
Stalls,A,11,Gold,no
Balcony,A,1,Gold,no
";

fn layout(file: &str) -> Value {
    serde_json::to_value(import(file.as_bytes()).unwrap().plan).unwrap()
}

/// Seat ids in order, with `|` for an aisle.
fn drawn(file: &str) -> String {
    let layout = import(file.as_bytes()).unwrap().layout;
    let aisle = |seat: i32| {
        seat > 0 && layout.seat(seat).column > 0 && !layout.are_neighbours(seat - 1, seat)
    };
    (0..layout.len())
        .map(|seat| {
            format!(
                "{}{}",
                if aisle(seat) { "| " } else { "" },
                layout.seat(seat).id
            )
        })
        .collect::<Vec<_>>()
        .join(" ")
}

fn sheet(row: &str, numbers: &[u32]) -> String {
    numbers
        .iter()
        .fold("section,row,number,category\n".into(), |sheet, number| {
            format!("{sheet}S,{row},{number},Gold\n")
        })
}

#[test]
fn a_sheet_as_people_save_it_gives_the_same_layout_as_a_clean_one() {
    assert_eq!(drawn(CLEAN), "A1 A2 | A10 A11 Balcony-A1");
    let seats = &layout(CLEAN)["sections"][0]["rows"][0]["seats"];
    assert_eq!(
        (&seats[0], &seats[6]),
        (
            &json!({"number": "1", "accessible": true}),
            &json!({"number": "10", "category": "Silver"})
        )
    );
    let messy = "\u{feff}Plan for the new hall, 2030;;;;\r\n\r\n Category ;SEAT NO.;Accessible?;Row;Section;\r\n\
                 Gold;1;X;A;Stalls;\r\n;;;;;\r\nSilver;10,0;;a; stalls ;\r\n\"gold\";1.1E+01;;A;Stalls\r\nGold;2;FALSE;A;Stalls\r\nGold;1;;A;Balcony\u{a0}";
    assert_eq!(layout(messy), layout(CLEAN));
    assert_eq!(layout(&CLEAN.replace(',', "\t")), layout(CLEAN));
}

#[test]
fn odd_and_even_sides_keep_their_order_and_numbered_rows_their_ids() {
    assert_eq!(drawn(&sheet("B", &[5, 3, 1, 2, 4, 6])), "B5 B3 B1 B2 B4 B6");
    assert_eq!(drawn(&sheet("B", &[5, 4, 3, 2, 1])), "B5 B4 B3 B2 B1");
    assert_eq!(drawn(&(sheet("1", &[11]) + "S,11,1,Gold")), "1-11 11-1");
}

#[test]
fn a_sheet_that_was_sorted_as_text_is_put_back_in_order() {
    let sheet = |seats: &str| {
        format!(
            "row,number,section,category\n{},S,Gold",
            seats.replace(' ', ",S,Gold\n")
        )
    };
    assert_eq!(drawn(&sheet("1,1 10,1 2,1")), "1-1 2-1 10-1");
    assert_eq!(
        drawn(&sheet("A,A10 A,A10a A,A11 A,A8 A,A9")),
        "A8 A9 A10 A10a A11"
    );
    assert_eq!(
        drawn(&sheet("A,1 A,2 A,3 A,4 B,3 B,1 B,2 B,4")),
        "A1 A2 A3 A4 B3 B1 B2 B4"
    );
}

#[test]
fn a_floor_that_is_drawn_over_another_is_moved_clear() {
    let mut plan: Value = serde_json::from_str(&pretix_plan()).unwrap();
    plan["zones"] = json!([plan["zones"][0], plan["zones"][0]]);
    let seats = import(plan.to_string().as_bytes()).unwrap().layout.seats;
    assert_eq!(
        [0, 10].map(|seat| seats[seat].position),
        [Some([1000.0, 5.5]), Some([1000.0, 197.0])]
    );
}

#[test]
fn a_faulty_sheet_is_refused_with_its_line() {
    for (file, message) in [
        (
            format!("{CLEAN}\nstalls,a,2,Gold,no"),
            r#"line 8: section "stalls", row "a", seat "2" is a duplicate of line 3"#,
        ),
        (
            format!("Title\n{}", CLEAN.replace("category", "price")),
            "line 2: the header has no column called category",
        ),
        (
            CLEAN.replace("yes", "perhaps").replace('\n', "\r\n"),
            "line 2: accessible is",
        ),
        (
            CLEAN.replace("10", "#REF!"),
            "line 4: a cell has the spreadsheet's error #REF!",
        ),
        (CLEAN.replace("Balcony", ""), "line 6: the section is empty"),
        (
            CLEAN.replace("Balcony", "Balcony, left"),
            "line 6: it has more cells",
        ),
        (
            r#"{"zones": [{"rows": []}]}"#.into(),
            "zones[0]: missing field `position`",
        ),
    ] {
        let refusal = import(file.as_bytes()).err().unwrap().to_string();
        assert!(refusal.contains(message), "{refusal}");
    }
    assert!(
        import(b"section,row,number,category\nSch\xf6n,A,1,Gold")
            .err()
            .unwrap()
            .to_string()
            .contains("UTF-8")
    );
}

fn pretix_plan() -> String {
    let row = |name: &str, at: Value, seats: &[(&str, i32, i32)]| {
        let seat = |&(number, x, y): &(&str, i32, i32)| json!({"seat_guid": "same", "seat_number": number, "category": "Gold", "position": {"x": x, "y": y}});
        json!({"row_number": name, "position": at, "seats": seats.iter().map(seat).collect::<Value>()})
    };
    let rows = [
        row(
            "1",
            json!({"x": 100, "y": 5.5}),
            &[("1-3", 0, 0), ("1-4", 25, 0)],
        ),
        row(
            "1",
            json!({"x": 0, "y": 5.5}),
            &[("1-1", 0, 0), ("1-2", 25, 0)],
        ),
        row(
            "T",
            json!({"x": 0, "y": 100}),
            &[
                ("1", 25, 0),
                ("2", 12, 22),
                ("3", -12, 22),
                ("4", -25, 0),
                ("5", -12, -22),
                ("6", 12, -22),
            ],
        ),
    ];
    let pit = json!({"shape": "rectangle", "text": {"text": "Standing pit"}});
    json!({"name": "Club", "categories": [], "zones": [{"position": {"x": 1000, "y": 0}, "rows": rows, "areas": [pit]}]}).to_string()
}

#[tokio::test]
async fn a_pretix_plan_is_published_with_its_positions_and_what_cannot_be_sold_is_named() {
    assert_eq!(drawn(&pretix_plan()), "1-1 1-2 | 1-3 1-4 T1 T2 T3 T4 T5 T6");
    let mut world = World::new().await;
    let file = world.scratch.path().join("plan.json");
    std::fs::write(&file, pretix_plan()).unwrap();
    world.set("HOTSEAT_URL", format!("http://{}", world.instances[0].api));
    let import = |theatre| {
        world.run(&[
            "import-layout",
            file.to_str().unwrap(),
            "--screen",
            "club",
            "--theatre",
            theatre,
        ])
    };
    assert!(
        String::from_utf8(import("nowhere").stderr)
            .unwrap()
            .contains("there is no theatre nowhere")
    );
    let output = import("orion");
    let summary = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success()
            && summary.starts_with("10 seats")
            && summary.contains(r#"left out: area "Standing pit""#),
        "{summary}"
    );
    assert_eq!(
        world.admin().get("/v1/screens/club").await.expect(200)["layout"],
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    );

    world
        .put_show("gig", json!({"screen_id": "club"}))
        .await
        .expect(201);
    let rows = world
        .public()
        .get("/v1/shows/gig/layout?format=rows")
        .await
        .expect(200)["sections"][0]["rows"]
        .take();
    let expected = json!({
        "label": "1", "id_prefix": "1-", "first_seat": 0, "numbers": ["1", "2", "3", "4"], "columns": [0, 1, 4, 5],
        "categories": [0, 0, 0, 0], "accessible": [], "x": [1000.0, 1025.0, 1100.0, 1125.0], "y": [5.5, 5.5, 5.5, 5.5],
    });
    assert_eq!(rows[0], expected);
}
