//! A form's check gives the results that the web app's and the Swift apps' are held to.

use serde::Deserialize;
use wristpass_protocol::answer::Pick;
use wristpass_protocol::card::Question;
use wristpass_protocol::form::Field;

#[derive(Deserialize)]
struct Case {
    field: Field,
    question: Question,
    answers: Vec<Answer>,
}

#[derive(Deserialize)]
struct Answer {
    typed: Pick,
    sent: Option<Pick>,
    problem: Option<String>,
}

#[test]
fn every_shared_case_gives_its_result() {
    let cases = include_str!("../../../tests/fixtures/vectors/forms.json");
    for Case { field, question, answers } in serde_json::from_str::<Vec<Case>>(cases).unwrap() {
        for Answer { typed, sent, problem } in answers {
            let checked = field.check(&question, &typed);
            assert_eq!(checked, sent.ok_or(problem.unwrap_or_default()), "{typed:?}");
            if let Ok(sent) = checked {
                assert_eq!(field.check(&question, &sent), Ok(sent), "the host takes it as it is");
            }
        }
    }
}
