//! The logs of events and of removals. What each system has read of them belongs to `systems`.

use crate::error::StateError;
use crate::state::blocks::{Copier, Record, Records};
use crate::state::checksum::{PartKind, Parts};
use crate::state::diff::{Comparison, Value};
use crate::state::holder::Holder;
use crate::state::kind::{Audit, StateKind};
#[cfg(feature = "save")]
use crate::state::save::{
    COUNTER_LIMIT, Loader, Saver, Validation, Verdict,
    body::{self, Body},
    load_column, require,
};
use crate::store::{ChannelId, ChannelKey, Marks, Stamp, Store};
#[cfg(feature = "save")]
use crate::{
    component::DataKind,
    map::Set,
    sort,
    state::blocks::ListImage,
    store::{Channel, Id},
};

/// The lists of a record: one [`Header`], and the entries.
const HEADER: usize = 0;
const ENTRIES: usize = 1;

#[derive(Clone, Copy, PartialEq)]
struct Header {
    key: ChannelKey,
    marks: Marks,
}

fn header(record: &Record) -> Option<Header> {
    record.list(HEADER).item(0)
}

#[derive(Clone, Default)]
pub(crate) struct EventsImage {
    /// A record for each log that anything was ever sent to.
    logs: Records,
    /// The world's setting, which a restore leaves alone.
    backlog: u64,
}

impl EventsImage {
    /// For a cursor at `position`: how many entries it has missed, how many are overdue, and the entries.
    pub(super) fn unread(
        &self,
        key: ChannelKey,
        position: u64,
    ) -> (u64, u64, impl Iterator<Item = Value<'_>>) {
        let found = self.logs.iter().find_map(|record| {
            Some((header(record).filter(|header| header.key == key)?.marks, record.list(ENTRIES)))
        });
        let entries = found.into_iter().flat_map(move |(marks, list)| {
            (marks.row(position, list.len())..list.len()).map(move |row| Value { list, row })
        });
        let marks = found.map_or(Marks::default(), |(marks, _)| marks);
        (marks.start.saturating_sub(position), marks.overdue(position, key.backlog(self.backlog)), entries)
    }
}

impl StateKind for EventsImage {
    type Digests = ();

    fn audit(store: &Store, since: Stamp, audit: &mut Audit<'_>) -> Result<(), StateError> {
        store.channels.since(since).try_for_each(|(_, channel)| audit(Holder::Event, &channel.log))
    }

    fn capture(&mut self, store: &Store, copier: &mut Copier) {
        let channels = &store.channels;
        self.backlog = channels.backlog;
        let lists =
            |id: ChannelId| if channels[id].key.subject.transient || channels[id].end() == 0 { 0 } else { 2 };
        copier.capture(&mut self.logs, channels.log(), lists, |id, lists, copier| {
            let channel = &channels[id];
            copier.capture_slice(&mut lists[HEADER], &[Header { key: channel.key, marks: channel.marks }]);
            copier.capture_column(&mut lists[ENTRIES], &channel.log);
        });
    }

    fn recycle(&mut self, copier: &mut Copier) {
        copier.recycle(&mut self.logs);
    }

    fn check(&self, _: &Store) -> Result<(), StateError> {
        Ok(())
    }

    fn renumber(&self, store: &mut Store) -> Self {
        let logs =
            self.logs.renumbered(|record| store.channel(header(record).expect("a record has a header").key));
        Self { logs, ..*self }
    }

    fn stage(&self, store: &mut Store, copier: &mut Copier) {
        for (id, channel) in store.channels.since(copier.since()) {
            copier.lists.stage(self.logs.get(id).list(ENTRIES), &channel.log);
        }
    }

    fn commit(&self, store: &mut Store, copier: &mut Copier) {
        store.channels.for_each_since(copier.since(), |id, channel| {
            if !channel.key.subject.transient {
                let record = self.logs.get(id);
                channel.marks = header(record).map_or(Marks::default(), |header| header.marks);
                copier.lists.commit(record.list(ENTRIES), &mut channel.log, &mut store.pending_drops);
            }
        });
    }

    fn checksum(store: &Store, _: &mut Self::Digests, parts: &mut Parts) -> Result<(), StateError> {
        // Only unread events count, but each type that has any claims its name, so that a clash is found.
        for (_, channel) in
            store.channels.iter().filter(|(_, channel)| !channel.key.removals && channel.log.holds_state())
        {
            parts.add(PartKind::Events, store.names.of(channel.key.subject), Some(channel.key.subject));
        }
        Ok(())
    }

    fn diff<'a>(_: [&'a Self; 2], _: &mut Comparison<'a>) {
        // Only unread events count, and `systems` compares those.
    }

    #[cfg(feature = "save")]
    fn equip(&self, store: &mut Store) {
        store.set_event_backlog(self.backlog);
    }

    #[cfg(feature = "save")]
    fn save<'a>(saver: &mut Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError> {
        let store = saver.store;
        let key = |channel: &Channel| (store.names.of(channel.key.subject), channel.key.removals);
        let in_use =
            store.channels.iter().filter(|(_, channel)| !channel.key.subject.transient && channel.end() > 0);
        let mut channels = Vec::from_iter(in_use);
        sort::by_key(&mut channels, |(_, channel)| (key(channel), channel.key.subject.type_name()));
        if let Some([(_, a), (_, b)]) = channels.array_windows().find(|[(_, a), (_, b)]| key(a) == key(b)) {
            let types = [a, b].map(|channel| channel.key.subject.type_name());
            return Err(StateError::SharedName { name: key(a).0, types });
        }
        for (id, channel) in channels {
            let ((name, removals), marks, log) = (key(channel), channel.marks, &channel.log);
            // Entries that only transient systems have yet to read are left out.
            let cursors = store
                .systems
                .simulation()
                .flat_map(|system| &system.cursors)
                .filter(|cursor| cursor.channel == id);
            let first = channel.row(cursors.map(|cursor| cursor.position()).fold(marks.window, u64::min));
            body.channels.push(body::Channel {
                name: saver.name(name),
                removals,
                start: marks.first_row + first as u64,
                window: marks.window,
                burst: marks.burst,
                trimmed: marks.trimmed,
                entries: saver.values(log.ty(), &[(log.values(), first..log.len())], Holder::Event)?,
            });
        }
        Ok(())
    }

    #[cfg(feature = "save")]
    fn validate(body: &Body<'_>, validation: &mut Validation) -> Verdict {
        let mut logs = Set::default();
        for channel in &body.channels {
            let name = validation.name(body, channel.name)?;
            validation.values(body, &channel.entries, name)?;
            let end = channel.start.saturating_add(channel.entries.count);
            let in_range = channel.start <= channel.window
                && channel.burst <= channel.trimmed
                && channel.window.max(channel.trimmed) <= end;
            require!(
                in_range && end < COUNTER_LIMIT,
                "the positions in the log of `{name}` are out of range"
            );
            require!(logs.insert((name, channel.removals)), "it has two logs of `{name}`");
        }
        Ok(())
    }

    #[cfg(feature = "save")]
    fn load(body: &Body<'_>, loader: &mut Loader<'_>) -> Result<Self, StateError> {
        let mut records = Records::default();
        for (at, saved) in body.channels.iter().enumerate() {
            let &body::Channel { name, removals, start, window, burst, trimmed, ref entries } = saved;
            let name = &body[name];
            let kind = if removals { DataKind::Component } else { DataKind::Event };
            let found = match loader.find(kind, name) {
                // An empty log needs no type, unless a system here reads it.
                Err(_) if entries.count == 0 => loader.store.met_type(kind, name)?,
                found => found?,
            };
            let Some(subject) = found.filter(|ty| !removals || ty.tracked) else {
                if !removals && entries.count > 0 {
                    loader.note_dropped(format!("event `{name}`"));
                }
                continue;
            };
            let key = ChannelKey { subject, removals };
            let header = Header { key, marks: Marks { first_row: start, start, window, burst, trimmed } };
            let lists =
                vec![ListImage::of(&[header]), load_column(body, entries, key.entry(), Holder::Event)?];
            records.insert(ChannelId::new(at), Record::new(lists));
        }
        Ok(Self { logs: records, backlog: loader.store.channels.backlog })
    }
}
