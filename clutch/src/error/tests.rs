//! Pins the message, the `Debug` text and the `source` of every error.

use std::error::Error as _;
use std::panic::Location;
use std::{fmt, io};

use super::{
    ApplyError, CodecError, CommandError, ConnectError, Desync, EntityAccessError, Error, Failure, FileError,
    ScheduleError, SendError, SingleError, StateError, SystemError,
};
use crate::entity::Entity;
use crate::session_id::SessionId;

#[track_caller]
fn check_with_source(variant: &str, error: impl Into<Error>, message: &str, source: Option<&str>) {
    let error = error.into();
    assert_eq!(error.to_string(), message);
    assert_eq!(format!("{error:?}"), format!("{variant}: {message}"));
    assert_eq!(error.source().map(ToString::to_string).as_deref(), source);
}

#[track_caller]
fn check(variant: &str, error: impl Into<Error>, message: &str) {
    check_with_source(variant, error, message, None);
}

fn entity(index: u64) -> Entity {
    Entity::from_bits(1 << 32 | index).unwrap()
}

#[test]
fn entity_errors() {
    use EntityAccessError::*;
    let (a, b) = (entity(1), entity(2));
    for (error, message) in [
        (
            NotAlive(a),
            "entity 1v1 is not alive: it was despawned, is not spawned yet, or belongs to another world",
        ),
        (NotSpawned(a), "entity 1v1 is reserved but not spawned yet; apply its spawn first"),
        (OutsideScope(a), "entity 1v1 is outside this scope; use a scope that contains it"),
        (
            OwnsScope(a),
            "entity 1v1 cannot be despawned or moved from within its own scope; use a wider scope",
        ),
        (
            RootOnly { scope: a, resource: "R" },
            "the scope of entity 1v1 can only read the resource `R`; change it from the root scope",
        ),
        (MissingComponent { entity: a, component: "C" }, "entity 1v1 has no `C`"),
        (NoMatch { entity: a, query: "Q" }, "entity 1v1 does not match the query `Q`"),
        (Duplicate(a), "entity 1v1 was asked for twice, which would alias; name each entity once"),
        (Cycle { child: a, parent: a }, "linking entity 1v1 to itself would make a cycle"),
        (
            Cycle { child: a, parent: b },
            "linking entity 1v1 to its descendant 2v1 would make a cycle; unlink 2v1 first",
        ),
    ] {
        check("Entity", error, message);
    }
    check("Single", SingleError::None("Q"), "expected one entity to match the query `Q`, but found none");
    check("Single", SingleError::Many("Q"), "expected one entity to match the query `Q`, but found several");
}

#[test]
fn relation_errors() {
    let (a, b) = (entity(1), entity(2));
    for (ends, unreachable, message) in [
        (
            [a, a],
            None,
            "the edge of `R` from entity 1v1 to 1v1 would be a cycle, and the relation is `acyclic`",
        ),
        (
            [a, b],
            None,
            "the edge of `R` from entity 1v1 to 2v1 would close a cycle, and the relation is `acyclic`; unrelate the way from 2v1 to 1v1 first",
        ),
        (
            [a, b],
            Some(EntityAccessError::OutsideScope(b)),
            "the edge of `R` from entity 1v1 to 2v1 cannot be changed: entity 2v1 is outside this scope; use a scope that contains it",
        ),
    ] {
        check("Relation", super::RelationError { relation: "R", ends, unreachable }, message);
    }
}

#[test]
fn command_errors() {
    use CommandError::*;
    for (error, message) in [
        (
            NotReserved(entity(1)),
            "entity 1v1 is not reserved; get a fresh handle from `reserve_entity` for each spawn",
        ),
        (
            NotTransient("spawn"),
            "`spawn` could change simulation state, but was queued by a transient system, hook or observer, which may only change transient types",
        ),
        (
            Cascade { depth: 2, commands: 3 },
            "a cascade of commands had not ended at depth 2, after 3 commands, and the rest were dropped; look for a hook, observer or command that triggers itself",
        ),
        (OtherWorld, "the buffer holds commands for another world; apply it to that world first"),
        (
            Restored,
            "the world was restored or loaded after the buffer was filled, so its commands were dropped; queue them again",
        ),
    ] {
        check("Command", error, message);
    }
}

#[test]
fn an_apply_error_lists_its_first_eight_failures() {
    let location = Location::caller();
    let failed = |count, system| {
        let failures = (0..count).map(|_| Failure { error: Error::other("no"), location }).collect();
        ApplyError { failures, skipped: 0, system }
    };
    let line = format!("\n  no (queued at {location})");
    check("Apply", failed(1, None), &format!("1 command failed:{line}"));
    let message = format!("10 commands of system `s` failed:{}\n  and 2 more", line.repeat(8));
    check("Apply", failed(10, Some("s")), &message);
}

#[test]
fn schedule_and_system_errors() {
    use ScheduleError::*;
    for (error, message) in [
        (
            UnknownStage("x".into()),
            "no schedule was added under the string \"x\"; check the spelling, and name a built-in stage by its type, as in `run_stage(Update)`",
        ),
        (
            StageCycle(vec!["a".into(), "b".into()]),
            "stages are attached in a cycle: a -> b; attach one of them elsewhere",
        ),
        (InvalidSystem { system: "s", reason: "why".into() }, "system `s` is refused: why"),
    ] {
        check("Schedule", error, message);
    }
    let failed = |tick| SystemError { system: "s", tick, source: "no".into() };
    check_with_source("System", failed(None), "system `s` failed: no", Some("no"));
    check_with_source("System", failed(Some(4)), "system `s` failed in tick 4: no", Some("no"));
    for (system, message) in [
        (None, "the resource `R` is missing; add it with `insert_resource`, or a state with `add_state`"),
        (
            Some("s"),
            "system `s` needs the resource `R`, which is missing; add it with `insert_resource`, or a state with `add_state`, or take an `Option<Res<_>>`",
        ),
    ] {
        check("ResourceNotFound", Error::ResourceNotFound { resource: "R", system }, message);
    }
}

#[test]
fn session_errors() {
    let session = SessionId::new(3);
    check(
        "Connect",
        ConnectError { limit: 2 },
        "the inbox is full at 2 sessions; a slot is free again once its leave has been drained, and `set_session_limit` raises the limit",
    );
    check(
        "Send",
        SendError { command: 7, input: "I", session, limit: 2 },
        "session 3s0 is full at 2 commands, so `I` was refused; send it after the next drain, or raise the limit",
    );
    check(
        "NotJoined",
        Error::NotJoined { session, input: "I" },
        "session 3s0 sent `I` but has not joined; call `input.join(id)` in this tick or an earlier one",
    );
}

#[test]
fn state_errors() {
    use StateError::*;
    for (error, message) in [
        (
            MissingTrait { subject: "T".into(), needs: "Clone", fix: "derive it" },
            "T needs `Clone`; derive it",
        ),
        (
            SharedName { name: "N", types: ["a", "b"] },
            "`a` and `b` share the stable name \"N\"; give one `name = \"..\"` in its attribute, or call `world.rename::<T>(\"..\")`",
        ),
        (Serde { subject: "T".into(), message: "no".into() }, "serde failed on T: no"),
        (UnappliedCommands, "commands are waiting in the queue; call `world.apply()` first"),
        (EmptySnapshot, "the snapshot is empty, or filling it was cut short; fill it with `snapshot_into`"),
        (
            OtherSetUp("x".into()),
            "the snapshot comes from another set-up: x; add the same simulation systems in the same order, or use `save` and `load`",
        ),
    ] {
        check("State", error, message);
    }
    check("Desync", Desync { tick: 4, details: "x".into() }, "desync in tick 4: x");
    assert_eq!(CodecError::new("no").to_string(), "no");
}

#[test]
fn file_errors() {
    use FileError::*;
    for (error, message) in [
        (Foreign("save"), "this is not a clutch save"),
        (
            NewerVersion { found: 2, supported: 1 },
            "the file has the newer format version 2, and this release reads up to 1; upgrade clutch",
        ),
        (Truncated, "the file is truncated: it ends before its data does"),
        (Corrupt("x".into()), "the file is corrupt: x"),
        (NoSuchTick { tick: 9, ticks: 1..3 }, "the tape holds the ticks 1..3, which do not reach tick 9"),
        (
            OutOfStep { expected: 1, found: 2 },
            "the tape is at tick 1 but the world is at tick 2; run every tick through the recorder, or start a new tape",
        ),
        (Broken, "an earlier failure broke off this recording; start a new tape"),
    ] {
        check("File", error, message);
    }
    check_with_source("File", io::Error::other("no"), "input or output failed: no", Some("no"));
}

#[test]
fn a_wrapped_error_is_the_source_and_gets_the_format_flags() {
    check_with_source("Other", Error::other("no"), "no", Some("no"));
    assert!(Error::other(fmt::Error).source().unwrap().is::<fmt::Error>());
    assert_eq!(format!("{:>4}", Error::other("no")), "  no");
}
