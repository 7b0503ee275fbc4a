//! What the machine may do to a run. `scripts/faults.py` has the slow checks.

use std::fs;

use crate::trainer::{QUICK, Trainer};

#[test]
#[cfg(unix)]
fn a_disk_that_fills_up_is_named_and_costs_no_checkpoint() {
    let (trainer, longer) = (Trainer::new(), format!("{QUICK} --set stages.stage4_threeway.budget.updates=60"));
    trainer.json(QUICK);
    let checkpoints =
        || ["latest", "best"].map(|name| fs::read(trainer.0.child(format!("smoke/{name}.ckpt"))).unwrap());
    let (before, command) = (checkpoints(), trainer.command(&longer));
    // A limit on the size of files fails a write halfway, as a full disk does.
    let limited = ["-c", "trap '' XFSZ; ulimit -f 100; exec \"$0\" \"$@\""];
    let output = std::process::Command::new("sh")
        .args(limited)
        .arg(command.get_program())
        .args(command.get_args())
        .output()
        .unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(1) && message.contains("cannot write") && message.contains("latest.ckpt"),
        "{message}"
    );
    assert!(checkpoints() == before && !trainer.0.child("smoke/latest.ckpt.partial").exists());
    assert_eq!(trainer.json(&longer)["updates"], 220);
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let trainer = Trainer::new();
    fs::write(trainer.0.child("smoke"), "a file").unwrap();
    let output = trainer.output(QUICK);
    assert!(output.status.code() == Some(1) && String::from_utf8(output.stderr).unwrap().contains("cannot write"));
    assert_eq!(fs::read(trainer.0.child("smoke")).unwrap(), b"a file");
}

#[test]
fn many_saves_leave_a_fixed_set_of_files() {
    let trainer = Trainer::new();
    trainer.json(&format!("{QUICK} --set budget.updates=8 --set output.checkpoint_every_seconds=0"));
    assert_eq!(["smoke", "smoke/stages"].map(|folder| fs::read_dir(trainer.0.child(folder)).unwrap().count()), [8, 5]);
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let run = format!("{QUICK} --set budget.updates=1");
    for arguments in ["analyze e5", "completions bash", "--help", "tournament random easy --games 2", "play", &run] {
        let (trainer, (reader, writer)) = (Trainer::new(), std::io::pipe().unwrap());
        drop(reader);
        let status = trainer.command(arguments).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert!(status.success(), "{arguments}");
    }
}

/// Preloads a library in which these calls fail as they do on a cluster's shared drive.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_file_system_without_locks_or_syncs_will_do() {
    let trainer = Trainer::new();
    let refusals =
        "#include <errno.h>\nint flock() { errno = ENOSYS; return -1; }\nint fsync() { errno = EINVAL; return -1; }";
    trainer.write("refusals.c", refusals);
    let mut compile = std::process::Command::new("cc");
    assert!(compile.args(["-shared", "-fPIC", "refusals.c"]).current_dir(trainer.0.path()).status().unwrap().success());
    for _ in 0..2 {
        let output = trainer.command(QUICK).env("LD_PRELOAD", trainer.0.child("a.out")).output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && log.contains("lock"), "{log}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_network_too_large_for_the_memory_is_refused_before_anything_is_written() {
    let trainer = Trainer::new();
    let command = trainer.command(&format!("{QUICK} --set network.residual={{blocks=64,channels=256}}"));
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "ulimit -v 4000000; exec \"$0\" \"$@\""]).arg(command.get_program()).args(command.get_args());
    let output = limited.output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.code() == Some(2) && message.contains("MB of memory") && !trainer.0.child("smoke").exists(),
        "{message}"
    );
}
