//! The manual's examples, run as they are written.

use hotseat::dev::Scratch;

use crate::dev::start_dev;
use crate::support::*;

const README: &str = include_str!("../../README.md");
const INTEGRATING: &str = include_str!("../../docs/integrating.md");

/// Each with its language.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .map(|block| block.split_once('\n').unwrap())
}

#[test]
fn the_readmes_lines_hold_confirm_and_show_two_seats() {
    let scratch = Scratch::new().unwrap();
    let folder = scratch.path().join(".hotseat");
    std::fs::create_dir(&folder).unwrap();
    let (_dev, ..) = start_dev(&folder);
    let (_, lines) = blocks(README)
        .find(|(language, _)| *language == "sh")
        .unwrap();
    let output = std::process::Command::new("sh")
        .args(["-ec", lines])
        .current_dir(scratch.path())
        .output()
        .unwrap();
    let answers: Vec<Value> = serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter()
        .flatten()
        .collect();
    let [hold, sale, map] = &answers[..] else {
        panic!("{output:?}")
    };
    assert_eq!(
        [&hold["status"], &sale["status"], &map["unavailable"]],
        [
            &json!("PENDING_PAYMENT"),
            &json!("CONFIRMED"),
            &json!(["A11", "A12"])
        ]
    );
}

/// Whether `answer` has all that `example` shows. `...` stands for any text, and a reference is random.
fn is_like(answer: &Value, example: &Value) -> bool {
    let same = |(field, value): (&String, &Value)| {
        if value == "..." || field == "reference" {
            answer[field].is_string()
        } else {
            answer[field] == *value
        }
    };
    example.as_object().unwrap().iter().all(same)
}

#[tokio::test]
async fn the_integration_guides_requests_get_the_answers_that_it_shows() {
    let mut world = World::empty().await;
    world.start_instance();
    let mut answers = Vec::<Value>::new();
    for (_, block) in
        blocks(INTEGRATING).filter(|(_, block)| block.starts_with('P') && block.contains(" /v1/"))
    {
        let block = block.replace("\nP", "\n\0P");
        for request in block.split('\0') {
            let (head, body) = request.split_at(request.find("{\"").unwrap());
            let words: Vec<_> = head.split_whitespace().collect();
            let after = |header| {
                words
                    .iter()
                    .position(|word| *word == header)
                    .map(|place| words[place + 1])
            };
            let client = match words[0] {
                "PUT" => world.admin(),
                _ => world
                    .fan(after("X-User-Id:").unwrap_or("asha"))
                    .key(after("Idempotency-Key:").unwrap_or("none")),
            };
            let path = words[1].replace(
                "{id}",
                answers
                    .last()
                    .and_then(|hold| hold["booking_id"].as_str())
                    .unwrap_or_default(),
            );
            let answer = client.try_send(words[0], &path, body.into()).await.unwrap();
            assert!(answer.status < 300, "{request}: {}", answer.body);
            if path.ends_with("/holds") {
                let map = async || world.public().get("/v1/shows/friday/seatmap").await.body;
                eventually(2, async || map().await["counts"]["held"].take()).await;
                answers.extend([
                    map().await,
                    world
                        .fan("ravi")
                        .request_hold("friday", json!({"seats": ["A6"]}))
                        .await
                        .body,
                ]);
            }
            answers.push(answer.body);
        }
    }
    assert_eq!(answers.last().unwrap()["status"], "CONFIRMED");
    for (_, example) in blocks(INTEGRATING).filter(|(language, _)| *language == "json") {
        assert!(
            answers
                .iter()
                .any(|answer| is_like(answer, &serde_json::from_str(example).unwrap())),
            "{example}"
        );
    }
}

#[test]
fn the_guide_lists_every_error_code_with_its_status() {
    let pairs = include_str!("../../src/http/error.rs")
        .split("=> (")
        .filter_map(|rest| rest.split_once("\")")?.0.split_once(", \""));
    let rows: Vec<_> = pairs
        .filter(|(status, _)| status.len() == 3)
        .map(|(status, code)| format!("| {status} | `{code}` |"))
        .collect();
    assert!(rows.len() > 40);
    assert_eq!(
        rows.iter()
            .filter(|row| !INTEGRATING.contains(*row))
            .collect::<Vec<_>>(),
        [""; 0]
    );
}
