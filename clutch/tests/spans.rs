//! The `tracing` feature.

use std::sync::mpsc::{Sender, channel};

use clutch::prelude::*;
use tracing::span::{Attributes, Id, Record};

/// Reports each span that is opened.
struct Spans(Sender<String>);

impl tracing::Subscriber for Spans {
    fn new_span(&self, span: &Attributes<'_>) -> Id {
        self.0.send(format!("{} {}", span.metadata().name(), span.values())).unwrap();
        Id::from_u64(1)
    }

    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &tracing::Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn each_tick_stage_and_system_has_a_span() {
    #[system]
    fn think() {}
    let (mut world, (sender, spans)) = (World::new(), channel());
    world.add_schedule(Schedule::new(Update, think)).unwrap();
    tracing::subscriber::with_default(Spans(sender), || world.tick(&TickInput::new())).unwrap();
    let expected = ["tick {number: 0}", "stage {name: \"Update\"}", "system {name: \"think\"}"];
    assert_eq!(Vec::from_iter(spans.try_iter()), expected);
}
