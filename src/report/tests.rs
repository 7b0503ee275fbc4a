use super::*;
use crate::runs::Record;
use crate::train::Event;

fn records() -> Vec<Record> {
    let training = |loss| Event::Training {
        loss,
        loss_terms: [].into(),
        mean_q: -0.5,
        epsilon: 0.1,
        learning_rate: 0.001,
        episode_return: Some(0.5),
        episode_length: Some(9.0),
    };
    let evaluation = || Event::Evaluation {
        win_rates: [("a,\"b\"".to_owned(), 0.75)].into(),
        score: 0.8,
        rating: Some(40.0),
        best: true,
    };
    let events = [
        ("one", 0, Event::StageStart),
        ("one", 100, training(1.0)),
        ("one", 100, evaluation()),
        ("-two", 100, Event::StageStart),
        ("-two", 100, evaluation()),
        ("-two", 400, training(3.0)),
    ];
    let record = |(stage, updates, event): (&str, u64, Event)| Record {
        stage: stage.into(),
        updates,
        games: 7,
        cut_off: 0,
        steps: Some(70),
        cpu_seconds: Some(3.0),
        seconds: (updates as f64).sqrt(),
        event,
    };
    events.map(record).into()
}

#[test]
fn curves_have_one_point_an_update_and_know_their_stages() {
    let all = Curves::new(&records(), Axis::Updates);
    let points = |all: &Curves, tag: &str| all.curves.iter().find(|curve| curve.tag == tag).unwrap().points.clone();
    assert_eq!(all.stages, [("one".to_owned(), 0.0), ("-two".to_owned(), 100.0)]);
    assert_eq!(all.curves[0].points, [(100.0, 0.75)]);
    assert_eq!(points(&all, "train/updates_per_second"), [(100.0, 10.0), (400.0, 30.0)]);
    assert_eq!(points(&all.thinned(1), "train/loss"), [(400.0, 2.0)]);
}

#[test]
fn names_stay_text_in_a_csv() {
    let text = String::from_utf8(as_csv(&[("=1+1".to_owned(), records())]).unwrap()).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    assert!(
        lines[0].ends_with(",score,\"win_rate/a,\"\"b\"\"\",episode_return,episode_length,steps,cpu_seconds,rating"),
        "{}",
        lines[0]
    );
    assert_eq!(lines[2], "'=1+1,one,evaluation,100,7,10,,,,,,0.8,0.75,,,70,3,40");
    assert_eq!(lines[4], "'=1+1,'-two,training,400,7,20,3,-0.5,0.1,0.001,30,,,0.5,9,70,3,");
}

#[test]
fn the_band_over_seeds_is_students_interval_between_their_points() {
    let seed = |points: &[(f64, f64)]| {
        let mut curves = Curves::new(&records(), Axis::Updates);
        curves.curves[0].points = points.into();
        curves
    };
    let seeds = [
        seed(&[(0.0, 0.1), (10.0, 0.4), (30.0, 1.0)]),
        seed(&[(0.0, 0.1), (20.0, 0.9)]),
        seed(&[(0.0, 0.1), (10.0, 0.6), (20.0, 0.8)]),
    ];
    let mean = Curves::mean_of(&seeds).curves.remove(0);
    assert_eq!(mean.points.iter().map(|point| point.0).collect::<Vec<_>>(), [0.0, 10.0, 30.0]);
    assert_eq!((mean.points[2].1, mean.margins.len()), (1.0, 2), "the seeds that stopped do not cut the curve");
    assert!(
        (mean.points[1].1 - 0.5).abs() < 1e-9 && (mean.margins[1] - 4.303 * 0.1 / 3_f64.sqrt()).abs() < 1e-3,
        "{mean:?}"
    );
}
