//! A game may use any name that a macro would otherwise generate.
#![allow(non_camel_case_types, non_upper_case_globals)]
use clutch::prelude::*;

macro_rules! components {
    ($($name:ident)*) => {$(#[derive(Component)] struct $name;)*};
}

components!(FileReadOnly __FileReadOnly __ClutchFetch __ClutchField N T);
components!(ABundleMustNotImplementDrop);

#[derive(QueryData)]
struct File<'__world> {
    locked: Option<&'__world mut FileReadOnly>,
    others: (&'__world __FileReadOnly, &'__world __ClutchFetch, &'__world __ClutchField),
    short: (&'__world N, &'__world T),
}

macro_rules! hidden {
    () => { FolderReadOnly };
}

#[derive(Component)]
struct FolderReadOnly;

#[derive(QueryData)]
struct Folder<'a>(&'a mut hidden!());

#[derive(Bundle)]
struct Kit<U>(FileReadOnly, __FileReadOnly, __ClutchFetch, __ClutchField, N, T, U)
where
    ABundleMustNotImplementDrop: Component;

#[derive(SystemParam)]
struct Files<'__w, '__any>(Query<'__w, File<'__w>>, Query<'__any, &'__any __ClutchField>);

const __CLUTCH_PARAMS: usize = 1;

fn __clutch_body() -> usize {
    __CLUTCH_PARAMS
}

#[system]
fn count(files: Files, _: Query<Folder>) {
    assert_eq!(files.0.iter().filter(|file| file.locked.is_some()).count(), __clutch_body());
    assert_eq!(files.1.count(), __CLUTCH_PARAMS);
}

trait Unit {
    type Health: Component;
}

/// `Self` means this struct, also where the macro repeats it in another item.
#[derive(QueryData)]
struct Knight<'a>(&'a mut <Self as Unit>::Health);

impl Unit for Knight<'_> {
    type Health = N;
}

fn main() {
    let mut world = World::new();
    world.spawn(Kit(FileReadOnly, __FileReadOnly, __ClutchFetch, __ClutchField, N, T, ()));
    world.run_system(count).unwrap();
    let _: &N = world.query_mut::<Knight>().single().unwrap().0;
}
