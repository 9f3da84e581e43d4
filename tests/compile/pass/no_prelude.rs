#![no_implicit_prelude]
#![allow(non_camel_case_types, dead_code)]

struct Option;
struct Result;
struct Some;
struct bool;
struct usize;
struct str;
struct u32;

#[derive(::clutch::Component, ::clutch::Resource, ::clutch::Event, ::clutch::Input, ::core::clone::Clone)]
struct A;

#[derive(::clutch::Bundle)]
struct Kit<T>(T);

#[derive(::clutch::QueryData)]
struct Item<'a>(&'a mut A);

#[derive(::clutch::SystemParam)]
struct Group<'a>(::clutch::Query<'a, Item<'a>>);

#[derive(::clutch::Stage)]
#[stage(after = ::clutch::Update)]
struct Late;

#[::clutch::system]
fn step(_: Group, _: ::clutch::Local<::core::primitive::u8>) {}

fn main() {
    let mut world = ::clutch::World::new();
    world.spawn(::clutch::bundle![Kit(A)]);
    world.add_schedule(::clutch::Schedule::new(Late, step)).unwrap();
}
