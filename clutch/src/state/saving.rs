//! Saving and loading the whole state. A load is a line: bytes, parsed, validated, image, restore.

use std::collections::BTreeMap;
use std::io::{Read, Write};

use super::keeper::{Keeper, sealed};
use super::kinds::Image;
use super::save::{Envelope, Loaded, Loader, Saver, body::Body, parse};
use super::snapshot::Snapshot;
use crate::error::{Error, FileError, StateError};
use crate::hash::Rules;
use crate::scope::Core;
use crate::setup::Setup;
use crate::store::Store;

impl Keeper {
    /// Nothing is written unless the whole state could be encoded.
    pub(crate) fn save(&mut self, core: &mut Core, writer: &mut dyn Write) -> Result<(), Error> {
        let checksum = self.checksum(core)?;
        self.write(&core.store, checksum, writer)
    }

    /// A snapshot holds no checksum, and must not pay for one. So a stand-in for its world is saved.
    pub(crate) fn save_snapshot(snapshot: &Snapshot, writer: &mut dyn Write) -> Result<(), Error> {
        let image = snapshot.image.as_ref().ok_or(StateError::EmptySnapshot)?;
        let (keeper, store, checksum) = Self::stand_in(image, Rules::Current)?;
        keeper.write(&store, checksum, writer)
    }

    /// Restores an image into a store of its own, and takes its checksum.
    fn stand_in(image: &Image, rules: Rules) -> Result<(Self, Store, u64), StateError> {
        let (mut keeper, mut store) = (Self::default(), Store::new());
        // The pool's threads are left to the ticks.
        store.parallel = false;
        image.equip(&mut store);
        keeper.restore_foreign(&mut store, image)?;
        let now = store.seal();
        let checksum = keeper.checksum_sealed(&store, now, rules)?;
        Ok((keeper, store, checksum))
    }

    /// `checksum` is the last one that was taken.
    fn write(&self, store: &Store, checksum: u64, writer: &mut dyn Write) -> Result<(), Error> {
        let mut saver = Saver::new(store);
        let body = Image::save(&mut saver)?;
        let parts = self.parts().map(|part| (part.key().0, saver.name(part.key().1), part.digest() as u32));
        let body = Body { checksum, parts: parts.collect(), ..body };
        writer.write_all(&saver.finish(body)?)?;
        Ok(writer.flush()?)
    }

    pub(crate) fn load(&mut self, core: &mut Core, reader: &mut dyn Read) -> Result<Loaded, Error> {
        let (store, _) = sealed(core)?;
        let envelope = Envelope::read(reader)?;
        let body = validated(&envelope)?;
        let (image, dropped) = image_of(&body, store, store.knows_all_types)?;
        self.restore_foreign(store, &image)?;
        let same_setup = body.setup.as_ref().map(|lines| lines == store.setup().setup.lines());
        let exact = self.checksum_by(core, body.rules).is_ok_and(|checksum| checksum == body.checksum);
        Ok(Loaded { dropped, exact, same_setup })
    }

    /// Loaded values may not be `Clone`, so the trial uses them up, and they are decoded a second time.
    pub(crate) fn load_exact(&mut self, core: &mut Core, reader: &mut dyn Read) -> Result<(), Error> {
        let (store, _) = sealed(core)?;
        let envelope = Envelope::read(reader)?;
        let body = validated(&envelope)?;
        check_setup(&body, store)?;
        match image_of(&body, store, true)? {
            (image, dropped) if dropped.is_empty() => check_checksum(&body, &image)?,
            (_, dropped) => return Err(StateError::dropping(&dropped).into()),
        }
        let (image, _) = image_of(&body, store, true)?;
        self.restore_foreign(store, &image)?;
        store.knows_all_types = true;
        Ok(())
    }

    /// Checks all of a save that can be checked without its types, and gives its tick.
    pub(crate) fn inspect(mut save: &[u8]) -> Result<u64, FileError> {
        Ok(validated(&Envelope::read(&mut save)?)?.tick)
    }
}

fn validated(envelope: &Envelope) -> Result<Body<'_>, FileError> {
    parse(envelope).and_then(|body| Image::validate(&body).map(|()| body)).map_err(FileError::Corrupt)
}

/// The state that a validated save holds, and the list of what the store has no place for.
fn image_of(body: &Body<'_>, store: &Store, all_types: bool) -> Result<(Image, Vec<String>), StateError> {
    let mut loader = Loader::new(store, all_types);
    Ok((Image::load(body, &mut loader)?, loader.into_dropped()))
}

fn check_setup(body: &Body<'_>, store: &Store) -> Result<(), StateError> {
    let [saved, here] = match &body.setup {
        Some(lines) => {
            [Setup::from_lines(lines.iter().map(|&line| line.into()).collect()), store.setup().setup.clone()]
        }
        // Of its set-up, a version 1 save holds only the systems of each stage.
        None => {
            let line = |stage: &str, name: &str| format!("system `{name}` in {stage}");
            let saved = body.systems.iter().map(|system| line(&body[system.stage], &body[system.name]));
            let here = store.systems.simulation().map(|system| line(&system.key.stage, system.key.name));
            [saved.collect(), here.collect()].map(Setup::from_lines)
        }
    };
    saved.difference_between(&here, ["the save", "this world"]).map_or(Ok(()), |difference| {
        Err(StateError::Inexact(format!("{difference}; give both worlds the same set-up, or use `load`")))
    })
}

fn check_checksum(body: &Body<'_>, image: &Image) -> Result<(), StateError> {
    let (keeper, _store, checksum) = Keeper::stand_in(image, body.rules)?;
    if checksum == body.checksum {
        return Ok(());
    }
    let name = |name| body.name(name).unwrap_or_default();
    let mut saved =
        BTreeMap::from_iter(body.parts.iter().map(|&(kind, at, digest)| ((kind, name(at)), digest)));
    let differing = keeper.parts().filter(|part| saved.remove(&part.key()) != Some(part.digest() as u32));
    let mut differing = Vec::from_iter(differing.map(|part| part.to_string()));
    differing.extend(saved.into_keys().map(|(_, name)| format!("`{name}`")));
    let what = match body.parts.is_empty() || differing.is_empty() {
        true => "the state".into(),
        false => StateError::first_few(&differing),
    };
    Err(StateError::Inexact(format!(
        "{what} would have another checksum than was saved; make `Deserialize` give back what `Serialize` wrote, \
         or use `load` for a save from another build"
    )))
}
