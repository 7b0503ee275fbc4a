use std::path::{Path, PathBuf};

use temp_dir::TempDir;

use super::*;
use crate::nn::Kind;
use crate::{AgentLoader, Roster};

const STAGE: &str = "[stages.one]\nbudget.updates = 10\nplay.opponents = ['random']\n";
/// Those that are not of the five stages.
const OTHER_CURRICULA: [&str; 3] = ["generic.toml", "gomoku15.toml", "textbook.toml"];

/// Loads the first of `files`, and gives an error without the folder's path.
fn load(files: &[(&str, &str)], overrides: &[&str]) -> Result<Config, String> {
    read(files, overrides).map(|(loaded, _)| loaded.config)
}

/// With its warnings, a line each. `SHIPPED` in a file stands for the folder of the shipped configs.
fn read(files: &[(&str, &str)], overrides: &[&str]) -> Result<(Loaded, String), String> {
    let shipped = std::env::current_dir().unwrap().join("configs").display().to_string();
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        std::fs::write(folder.child(name), text.replace("SHIPPED", &shipped)).unwrap();
    }
    let plain = |text: String| text.replace(&folder.child("").display().to_string(), "");
    let loaded = read_path(&folder.child(files[0].0), overrides).map_err(|error| plain(error.to_string()))?;
    let warnings = plain(loaded.warnings().join("\n"));
    Ok((loaded, warnings))
}

fn read_path(path: &Path, overrides: &[&str]) -> Result<Loaded> {
    let overrides: Vec<Override> = overrides.iter().map(|text| Override::parse(text)).collect::<Result<_>>()?;
    let loaded = Loaded::read(path, &overrides, &AgentLoader::new(Roster::new()))?;
    loaded.refuse(&loaded.keys_without_effect(&UserParts::default()))?;
    Ok(loaded)
}

fn shipped(path: impl AsRef<Path>) -> Config {
    Config::load(&Path::new("configs").join(path), &[], &Roster::new()).unwrap()
}

fn is_stage_file(path: &Path) -> bool {
    path.file_name().unwrap().to_str().unwrap().starts_with("stage")
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

/// Those that can be run.
fn shipped_configs() -> Vec<PathBuf> {
    let mut paths = files_below(Path::new("configs"));
    paths.retain(|path| {
        !(path.starts_with("configs/sweeps") || path.ends_with("base.toml") || path.ends_with("README.md"))
    });
    paths
}

#[test]
fn every_shipped_stage_file_ends_in_its_own_stage_and_is_stored_whole() {
    for path in shipped_configs().iter().filter(|path| is_stage_file(path)) {
        let (config, name) =
            (shipped(path.strip_prefix("configs").unwrap()), path.file_stem().unwrap().to_str().unwrap());
        assert_eq!(config.stages.last().unwrap().name, name);
        assert_eq!(config.stages.len(), 1 + usize::from(name.as_bytes()[5] - b'0'));
        assert_eq!(Config::from_stored(&config.to_toml()).unwrap().to_toml(), config.to_toml());
    }
}

#[test]
fn a_stage_of_small_batches_is_a_small_share_of_the_run() {
    let stages = format!("{STAGE}learner.batch_size = 16\n{}learner.batch_size = 48", STAGE.replace(".one", ".two"));
    let config = load(&[("a.toml", &stages)], &[]).unwrap();
    let shares = [(0, 1.0), (1, 0.5), (1, 1.0)].map(|(stage, spent)| config.share_done(stage, spent));
    assert_eq!(shares, [0.25, 0.625, 1.0]);
}

#[test]
fn every_shipped_curriculum_is_real() {
    for path in shipped_configs()
        .iter()
        .filter(|path| path.ends_with("stage4_threeway.toml") || !is_stage_file(path))
        .filter(|path| !OTHER_CURRICULA.iter().any(|name| path.ends_with(name)))
    {
        let config = shipped(path.strip_prefix("configs").unwrap());
        let budgets: Vec<u64> = config.stages.iter().map(|stage| stage.budget.updates + stage.budget.games).collect();
        assert!(
            budgets.len() == 5 && budgets.iter().all(|budget| 100 * budget >= 8 * budgets.iter().sum::<u64>()),
            "{path:?}"
        );
        assert_eq!(
            config.stages.iter().map(|stage| stage.rewards.shaped).collect::<Vec<_>>(),
            [false, true, false, false, false]
        );
        let weight_of = |name: &str| -> f64 {
            config.stages[4]
                .play
                .opponents
                .iter()
                .filter(|opponent| opponent.agent.starts_with(name))
                .map(|opponent| opponent.weight.at(0.5))
                .sum()
        };
        let shares = ["random", "threatening", "strategic"].map(|name| weight_of(name) / weight_of(""));
        assert!(shares.iter().all(|&share| share >= 0.1) && shares.iter().sum::<f64>() >= 0.5, "{path:?}");
    }
}

#[test]
fn the_reference_curriculum_has_the_published_settings() {
    let config = shipped("reference/stage4_threeway.toml");
    assert_eq!(config.network, NetworkConfig::reference(Kind::Simple));
    for (stage, games) in config.stages.iter().zip([20_000, 5_000, 6_000, 6_000, 6_000]) {
        let (learner, replay) = (&stage.learner, &stage.replay);
        assert_eq!(stage.budget, Budget { updates: 0, games });
        assert_eq!(stage.play.epsilon.ends(), [if games == 20_000 { 1.0 } else { 0.05 }, 0.02]);
        assert_eq!((learner.batch_size, learner.transitions_per_update, learner.target_every_updates), (32, 4, 1000));
        assert_eq!(
            (learner.learning_rate.ends(), learner.gamma, learner.proven_label_weight.ends()),
            ([1e-4; 2], 0.99, [0.0; 2])
        );
        assert_eq!(
            (replay.transitions, replay.capacity_transitions, replay.symmetries),
            (Transitions::Learner, 100_000, false)
        );
    }
}

#[test]
fn the_reference_as_it_was_run_plays_solitaire_on_the_published_schedule() {
    let stages = shipped("reference/as_run.toml").stages;
    assert!(stages.iter().all(|stage| stage.replay.transitions == Transitions::Solitaire));
    let (learner, epsilon) = (&stages[0].learner, &stages[0].play.epsilon);
    assert_eq!(
        (learner.gamma, learner.target_every_updates, stages[0].replay.capacity_transitions),
        (0.95, 500, 50_000)
    );
    assert_eq!(epsilon.ends(), [1.0, 0.05]);
    assert!((epsilon.at(2_000.0 / 20_000.0) - 0.9995_f64.powi(2_000)).abs() < 1e-3);
}

#[test]
fn solitaire_earns_less_by_shaping_than_it_loses_by_putting_off_a_win() {
    let shaped = &shipped("reference/as_run.toml").stages[1];
    let rewards = shaped.rewards.for_game(&crate::Game::new("gomoku").unwrap()).unwrap();
    let every_term = rewards.shaping([1; _]);
    assert!(every_term > 0.0 && f64::from(every_term) < 1.0 - shaped.learner.gamma, "{every_term}");
}

#[test]
fn the_reference_page_names_every_key() {
    let page = std::fs::read_to_string("docs/config.md").unwrap();
    for defaults in [resolve::run_defaults(), resolve::stage_defaults()] {
        for (key, _) in leaves(&defaults) {
            assert!(page.contains(&format!("| `{key}` |")), "{key}");
        }
    }
}

#[test]
fn the_examples_of_the_reference_page_load_without_a_warning() {
    let page = std::fs::read_to_string("docs/config.md").unwrap();
    let examples: Vec<&str> = page.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(examples.len() >= 3);
    for example in examples {
        assert_eq!(read(&[("a.toml", &example.replace("\"configs/", "\"SHIPPED/"))], &[]).unwrap().1, "");
    }
}

#[test]
fn only_the_textbook_and_published_configs_train_without_search_targets() {
    for path in shipped_configs() {
        let is_plain =
            path.starts_with("configs/reference") || path.ends_with("textbook.toml") || path.ends_with("simple.toml");
        let loaded = read_path(&path, &[]).unwrap();
        assert!(loaded.files.files.len() <= 8, "{path:?}");
        for stage in &loaded.config.stages {
            assert_eq!(stage.replay.transitions != Transitions::Valued, is_plain, "{path:?}");
            assert_eq!(stage.play.search_evaluations == 0, is_plain, "{path:?}");
        }
    }
}

#[test]
fn every_shipped_config_takes_either_network() {
    for path in shipped_configs() {
        for (setting, kind) in [("network.kind=simple", Kind::Simple), ("network.kind=residual", Kind::Residual)] {
            assert_eq!(read_path(&path, &[setting]).unwrap().config.network.kind, kind, "{path:?}");
        }
    }
}

#[test]
fn a_game_with_lines_gets_their_network_unless_a_key_asks_for_another() {
    let kind = |overrides: &[&str]| load(&[("a.toml", STAGE)], overrides).map(|config| config.network.kind);
    for game in ["game=gomoku", "game=connect4", "game=connect4:4x4x4"] {
        assert_eq!(kind(&[game]), Ok(Kind::Lines));
    }
    for setting in ["game=aggression", "network.residual.blocks=2", "network.planes=basic", "network.head=dense"] {
        assert_eq!(kind(&[setting]), Ok(Kind::Residual), "{setting}");
    }
    assert!(kind(&["game=aggression", "network.lines.layers=2"]).unwrap_err().contains("aggression has none"));
    assert!(kind(&["network.kind=lines", "network.planes=basic"]).unwrap_err().contains("has no effect"));
}

#[test]
fn what_the_network_on_lines_fixes_is_credited_to_its_kind() {
    let loaded = read_path(Path::new("configs/textbook.toml"), &["network.kind=lines"]).unwrap();
    let settings = loaded.settings(&loaded.config);
    let planes = settings.iter().find(|setting| setting.key == "network.planes").unwrap();
    assert_eq!((planes.value.as_str(), planes.origin.as_str()), (Some("lines"), "--set network.kind=lines"));
}

#[test]
fn the_built_in_main_config_is_the_shipped_file() {
    assert_eq!(main_config().to_toml(), shipped("stage4_threeway.toml").to_toml());
}

#[test]
fn an_opponent_may_be_just_a_name() {
    let opponents =
        |overrides| load(&[("a.toml", STAGE)], overrides).map(|config| config.stages[0].play.opponents.clone());
    let tables = opponents(&["play.opponents=[{agent='minimax:2'},{agent='self',weight=3}]"]).unwrap();
    assert_eq!(opponents(&["play.opponents=['minimax:2',{agent='self',weight=3}]"]).unwrap(), tables);
    assert_eq!(opponents(&["play.opponents=['minimax:2','self']", "play.opponents.1.weight=3"]).unwrap(), tables);
    assert!(opponents(&["play.opponents=[{agent='self',argument=2}]"]).unwrap_err().contains("takes no argument"));
    assert!(opponents(&["play.opponents=[2]"]).unwrap_err().contains("expected an agent's name in quotes, or a table"));
    assert!(opponents(&["play.opponents=[{agent='self',wieght=2}]"]).unwrap_err().contains("did you mean `weight`"));
}

#[test]
fn a_stage_overrides_the_shared_settings_and_set_overrides_both() {
    let child = "extends = 'b.toml'\n[stages.two]\nbudget.games = 5\nlearner.gamma = 0.5\nplay.opponents = [{ agent = 'self' }]";
    let files = [("a.toml", child), ("b.toml", &format!("learner.gamma = 0.7\n{STAGE}"))];
    let gammas =
        |overrides| load(&files, overrides).unwrap().stages.iter().map(|stage| stage.learner.gamma).collect::<Vec<_>>();
    assert_eq!(gammas(&[]), [0.7, 0.5]);
    assert_eq!(gammas(&["learner.gamma=1"]), [1.0, 1.0]);
    assert_eq!(gammas(&["stages.one.learner.gamma = 0.1"]), [0.1, 0.5]);
    assert_eq!(gammas(&["stages.one.learner.gamma=0.1", "learner.gamma=1"]), [0.1, 1.0]);
    assert_eq!(gammas(&["learner.gamma=1", "stages.one.learner.gamma=0.1"]), [0.1, 1.0]);
    let changed = load(&files, &["stages.two.play.opponents.0.agent=mcts:5", "game=connect4"]).unwrap();
    assert_eq!((changed.stages[1].play.opponents[0].agent.as_str(), changed.game.name()), ("mcts:5", "connect4"));
}

#[test]
fn schedules_hold_move_and_hold() {
    let config = load(
        &[("a.toml", STAGE)],
        &[
            "play.epsilon={from=1,to=0.5,start=0.25,end=0.75}",
            "play.opponents=[{agent='threatening',argument={from=0,to=1}}]",
        ],
    );
    let play = &config.unwrap().stages[0].play;
    assert_eq!([0.0, 0.25, 0.5, 0.75, 1.0].map(|share| play.epsilon.at(share)), [1.0, 1.0, 0.75, 0.5, 0.5]);
    assert_eq!(play.opponents[0].at(0.333), OpponentKind::Named("threatening:0.33".into()));
}

#[test]
fn files_as_people_write_them_read_like_clean_ones() {
    let clean = format!("network.kind = 'simple'\nreplay.capacity_transitions = 100000\nlearner.gamma = 1.0\n{STAGE}");
    let messy = format!("\u{feff}game = 'GOMOKU'\nnetwork.kind = 'Simple'\n\n replay.capacity_transitions = 1e5\nlearner.gamma = 1\n{STAGE}").replace('\n', "\r\n");
    assert_eq!(
        load(&[("é b.toml", &messy)], &[]).unwrap().to_toml(),
        load(&[("a.toml", &clean)], &[]).unwrap().to_toml()
    );
}

#[test]
fn each_problem_names_its_file_line_and_key() {
    for (line, message) in [
        ("learner.gama = 1", "a.toml:2: learner.gama: unknown key `gama`; did you mean `gamma`?"),
        ("gamma = 1", "a.toml:2: gamma: unknown key `gamma`; did you mean `learner.gamma`?"),
        ("learner.gamma = 1.5", "a.toml:2: learner.gamma: 1.5 is outside 0 to 1"),
        ("learner.gamma = nan", "a.toml:2: learner.gamma: NaN is outside"),
        ("learner.batch_size = 'big'", "a.toml:2: learner.batch_size: expected a whole number"),
        ("learner = 3", "a.toml:2: learner: expected a table"),
        ("play.epsilon = { from = 1 }", "a.toml:2: play.epsilon: missing field `to`"),
        ("network.kind = 'simpel'", "a.toml:2: network.kind: unknown value `simpel`; did you mean `simple`?"),
        ("network.dueling = 1", "a.toml:2: network.dueling: expected true or false, found 1"),
        ("network.residual.block = 1", "a.toml:2: network.residual.block: unknown key `block`; did you mean `blocks`?"),
        ("lerner.gamma = 1", "a.toml:2: lerner: unknown key `lerner`; did you mean `learner`?"),
        ("evaluation.opponents = 'random'", "a.toml:2: evaluation.opponents: expected a list in square brackets"),
        ("network.residual = { blocks = 64, channels = 1024 }", "limit of 100000000"),
        ("replay.capacity_transitions = 1e12", "a.toml:2: replay.capacity_transitions: 1000000000000 is outside"),
        ("evaluation.opponents = ['rnadom']", "did you mean `random`"),
        ("rewards.weights.margin = 1", "unknown shaping term `margin`"),
        ("play.epsilon = 'x'", "a.toml:2: play.epsilon: expected a number or {"),
        ("threads = 2", "a.toml:2: threads: `threads` describes the machine, so it is a flag: --threads"),
        ("learner.order = []", "a.toml:2: learner.order: `order` holds for the whole run"),
        ("evaluation.opponents = '[random]'", "expected a list with each name in quotes"),
        ("config = 'b.toml'", "a.toml is a sweep file: use `trainer sweep`"),
        ("game = 'chess'", "a.toml:2: game: unknown game `chess`"),
        ("game = gomoku", "a.toml:2: this is not TOML"),
        ("extends = 'a.toml'", "cycle"),
        ("extends = 'gone.toml'", "cannot read gone.toml"),
    ] {
        let error = load(&[("a.toml", &format!("\n{line}\n{STAGE}"))], &[]).unwrap_err();
        assert!(error.contains(message) && !error.contains('\n'), "{line}: {error}");
    }
}

#[test]
fn what_a_new_stage_lacks_is_blamed_on_that_stage() {
    let file = "extends = 'SHIPPED/stage4_threeway.toml'\n[stages.mine]\nbudget.updates = 10";
    let error = load(&[("a.toml", file)], &[]).unwrap_err();
    assert!(error.starts_with("a.toml:2: stages.mine.play.opponents: list an opponent"), "{error}");
}

#[test]
fn all_problems_are_reported_together() {
    let text = format!("sed = 1\n{STAGE}[stages.two]\nlearner.gamma = 2\n");
    let error = load(&[("a.toml", &text)], &["stages.tow.budget.updates=1", "learner.batch=2"]).unwrap_err();
    for part in [
        "`seed`",
        "a.toml:6: stages.two.learner.gamma",
        "budget.updates or",
        "list an opponent",
        "`two`",
        "--set learner.batch=2: unknown key",
    ] {
        assert!(error.contains(part), "{part} is not in {error}");
    }
}

#[test]
fn an_override_is_refused_by_its_own_text_or_is_what_the_config_then_has() {
    let keys = [
        "",
        "stages",
        "stages.one",
        "game",
        "seed",
        "network",
        "network.simple.channels",
        "play",
        "play.opponents",
        "play.opponents.0",
        "play.epsilon",
        "rewards.weights",
        "stages.one.x.y",
        "game.x",
        "é.",
    ];
    let values = ["", "1", "-1", "1e300", "inf", "x", "[]", "[[1]]", "{}", "{from=1}", "true", "2020-01-01"];
    let mut accepted = Vec::new();
    for text in keys.iter().flat_map(|key| values.map(|value| format!("{key}={value}"))) {
        match load(&[("a.toml", STAGE)], &[&text, "learner.gamma=1"]) {
            Ok(_) => accepted.push(text),
            Err(error) => {
                assert!(error.contains(&format!("--set {text}")) && !error.contains("a.toml:"), "{text}: {error}")
            }
        }
    }
    let expected = "stages.one={} seed=1 network={} play={} play.epsilon=1 rewards.weights={}";
    assert_eq!(accepted.join(" "), expected);
}

fn stage_names(config: &Config) -> String {
    config.stages.iter().map(|stage| &stage.name[5..]).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_key_without_an_effect_is_refused_with_its_cause() {
    for (line, key, needs) in [
        ("rewards.weights.made_two_short = 1", "rewards.weights.made_two_short", "rewards.shaped = true"),
        ("network.simple.channels = [4]", "network.simple.channels", "network.kind = \"simple\""),
        (
            "network = { kind = 'simple', residual.blocks = 2 }",
            "network.residual.blocks",
            "network.kind = \"residual\"",
        ),
        ("play = { epsilon = 1, temperature = 0.5 }", "play.temperature", "play.epsilon below 1"),
        ("pool.snapshots = 2", "pool.snapshots", "the opponent \"pool\""),
        ("rewards.own_weight = 2", "rewards.own_weight", "a reward function"),
        ("replay.priority = 2", "replay.priority", "replay.transitions = \"valued\""),
        ("learner.muon_decay = 0.1", "learner.muon_decay", "learner.muon_scale above 0"),
    ] {
        let file = format!("{line}\n{STAGE}");
        let complaint = format!("{key} has no effect without {needs}");
        assert_eq!(load(&[("a.toml", &file)], &[]).unwrap_err(), format!("a.toml:1: {complaint}"));
        let setting = line.replacen(" = ", "=", 1);
        assert_eq!(load(&[("a.toml", STAGE)], &[&setting]).unwrap_err(), format!("--set {setting}: {complaint}"));
        assert!(load(&[("a.toml", "extends = 'b.toml'"), ("b.toml", &file)], &[]).is_ok(), "{line} may be inherited");
    }
}

#[test]
fn a_key_is_accepted_if_it_has_an_effect_somewhere_or_switches_a_feature_off() {
    let weights = format!("rewards.weights.made_two_short = 1\n{STAGE}");
    assert!(load(&[("a.toml", &weights)], &["rewards.shaped=true"]).is_ok());
    let second_stage = format!("{weights}{}rewards.shaped = true", STAGE.replace(".one", ".two"));
    assert!(load(&[("a.toml", &second_stage)], &[]).is_ok());
    assert!(load(&[("a.toml", STAGE)], &["replay.priority=1", "play.search_evaluations=0"]).is_ok());
}

#[test]
fn an_override_may_switch_off_a_key_of_the_file_but_not_another_override() {
    let files = [("a.toml", &*format!("network.residual.blocks = 2\n{STAGE}"))];
    assert!(load(&files, &["network.kind=simple"]).is_ok());
    assert!(load(&files, &["network.residual.blocks=1", "network.kind=simple"]).unwrap_err().contains("no effect"));
    let error = load(&files, &["stages.one.learner.gamma=0.5", "learner.gamma=0.9"]).unwrap_err();
    assert!(error.starts_with("--set learner.gamma=0.9: learner.gamma has no effect beside"), "{error}");
}

#[test]
fn a_value_that_loses_to_stages_own_is_refused_unless_it_changes_another_stage() {
    let extending = |line: &str| read(&[("a.toml", &format!("extends = 'SHIPPED/stage4_threeway.toml'\n{line}"))], &[]);
    let error = |line| extending(line).err().unwrap();
    assert!(error("rewards.shaped = false").starts_with("a.toml:2: rewards.shaped has no effect on stage1_shaped,"));
    assert!(error("budget.updates = 5").contains("Set stages.stage0_sparse.budget.updates, or use --set"));
    assert!(error("budget.updates = 1_200").contains("has no effect on stage3_mixed,"));
    let (loaded, warning) = extending("learner.batch_size = 48").unwrap();
    assert!(warning.starts_with("a.toml:2: learner.batch_size does not reach stage0_sparse, stage1_shaped"));
    assert_eq!(loaded.config.last_stage().learner.batch_size, 48);
    let dropped = error("order = ['stage0_sparse']\nstages.stage1_shaped.budget.updates = 5");
    assert_eq!(dropped, "a.toml:3: stages.stage1_shaped has no effect since the `order` of a.toml:2 leaves it out");
}

#[test]
fn labels_are_refused_where_shaping_makes_them_untrue() {
    let error = load(&[("a.toml", STAGE)], &["rewards.shaped=true", "learner.proven_label_weight=2"]).unwrap_err();
    assert!(error.contains("learner.proven_label_weight has no effect without sparse rewards"), "{error}");
}

#[test]
fn threat_planes_are_refused_in_a_game_that_has_none() {
    let error = load(&[("a.toml", STAGE)], &["game=aggression", "network.planes=threats"]).unwrap_err();
    assert!(error.ends_with("has no effect without a game that has threat planes"), "{error}");
}

#[test]
fn a_resolved_config_loads_although_it_spells_out_keys_without_an_effect() {
    let text = shipped("stage4_threeway.toml").to_toml();
    assert!(text.contains("[network.simple]"));
    assert_eq!(load(&[("copy.toml", &text)], &[]).unwrap().to_toml(), text);
    assert!(load(&[("copy.toml", &text)], &["network.simple.dense_units=3"]).unwrap_err().contains("no effect"));
}

#[test]
fn keys_that_training_never_reads_make_no_difference() {
    let inheriting =
        |lines: &str| load(&[("a.toml", "extends = 'b.toml'"), ("b.toml", &format!("{lines}\n{STAGE}"))], &[]).unwrap();
    let plain = inheriting("");
    let unread = inheriting("replay.priority = 3\npool.snapshots = 2\nnetwork.simple.dense_units = 3");
    assert_eq!(plain.differences(&unread), [""; 0]);
    assert_eq!(plain.prefix_keys(), unread.prefix_keys());
    let valued = inheriting("replay = { transitions = 'valued', priority = 3 }");
    assert_eq!(plain.differences(&valued), ["stages.one.replay.transitions was \"negamax\" and is now \"valued\""]);
    assert_ne!(plain.prefix_keys(), valued.prefix_keys());
}

/// Each file is the named one in turn, so every line of it is held to the same rules as a user's.
#[test]
fn no_shipped_config_has_a_warning_or_a_key_without_an_effect() {
    for path in shipped_configs() {
        let loaded = read_path(&path, &[]).unwrap();
        assert_eq!(loaded.warnings(), [""; 0], "{path:?}");
        let file = format!("{}:", path.display());
        let lines: Vec<_> = loaded.sources.origins.values().filter(|origin| origin.place.starts_with(&file)).collect();
        assert!(!lines.is_empty() && lines.iter().all(|origin| origin.source == files::Source::NamedFile), "{path:?}");
    }
    let base = std::fs::read_to_string("configs/base.toml").unwrap();
    assert_eq!(read(&[("a.toml", &format!("{base}{STAGE}"))], &[]).unwrap().1, "");
}

#[test]
fn the_advice_in_the_self_play_stage_works_for_every_game() {
    let file = std::fs::read_to_string("configs/stage2_selfplay.toml").unwrap();
    let advice: Vec<&str> = file.lines().filter_map(|line| line.strip_prefix("#   ")).collect();
    for folder in ["", "connect4/", "connect4/3d/", "aggression/", "aggression/5x5/"] {
        let extends =
            advice[0].replace("\"stage4", &format!("\"SHIPPED/{folder}stage4")).replace("\"stage2", "\"SHIPPED/stage2");
        let (loaded, warnings) = read(&[("a.toml", &format!("{extends}\n{}", advice[1]))], &[]).unwrap();
        assert_eq!(stage_names(&loaded.config), "0_sparse 1_shaped 2_selfplay 3_mixed 4_threeway");
        assert_eq!(warnings, "");
        assert_eq!(loaded.config.network, shipped(format!("{folder}stage4_threeway.toml")).network);
        assert!(read(&[("a.toml", &extends)], &[]).unwrap().1.contains("runs after stage4_threeway"), "{folder}");
    }
}

#[test]
fn order_drops_and_reorders_stages() {
    let files = [("a.toml", "extends = 'SHIPPED/stage4_threeway.toml'\norder = ['stage3_mixed', 'stage0_sparse']")];
    assert_eq!(stage_names(&load(&files, &[]).unwrap()), "3_mixed 0_sparse");
    assert_eq!(stage_names(&load(&files, &["order=['stage4_threeway']"]).unwrap()), "4_threeway");
    let error = load(&files, &["stages.stage1_shaped.budget.updates=3"]).unwrap_err();
    assert!(error.ends_with("has no effect since the `order` of a.toml:2 leaves it out"), "{error}");
    for (order, cause) in
        [("['stage0_spars']", "did you mean"), ("['stage3_mixed','stage3_mixed']", "twice"), ("[]", "at least one")]
    {
        assert!(load(&files, &[&format!("order={order}")]).unwrap_err().contains(cause), "{order}");
    }
}

#[test]
fn each_value_knows_where_it_came_from() {
    let files = [("a.toml", "extends = 'b.toml'\nlearner.gamma = 0.5"), ("b.toml", STAGE)];
    let (loaded, _) = read(&files, &["seed=3"]).unwrap();
    let settings = loaded.settings(&loaded.config);
    let origin = |key: &str| {
        settings.iter().find(|setting| setting.key.ends_with(key)).unwrap().origin.rsplit('/').next().unwrap()
    };
    assert_eq!(
        ["gamma", "budget.updates", "seed", "lambda"].map(origin),
        ["a.toml:2", "b.toml:2", "--set seed=3", "default"]
    );
}

#[test]
fn a_config_never_starts_a_program() {
    for setting in [
        "play.opponents=[{agent='engine:true'}]",
        "play.opponents=[{agent=' ENGINE',argument=1}]",
        "evaluation.opponents=['engine:true']",
    ] {
        let error = Config::load(Path::new("configs/smoke.toml"), &[setting.to_owned()], &Roster::new()).unwrap_err();
        assert!(error.to_string().contains("never starts a program"), "{error}");
    }
}
