#![deny(warnings)]

use clutch::prelude::*;

#[derive(Component)]
struct A;
#[derive(Component)]
struct B;
#[derive(Component)]
struct C;

type Of<'a, F> = Query<'a, &'a mut A, F>;

#[system]
fn disjoint(_: Of<Or<(With<B>, With<C>)>>, _: Of<(Without<B>, Without<C>)>, _: Query<Has<A>>) {}

#[system]
fn by_items(_: Query<(&mut A, &B)>, _: Of<Without<B>>) {}

macro_rules! many {
    ($($name:ident)*) => {
        $(#[derive(Resource)] struct $name;)*

        #[system]
        fn many($(_: Option<ResMut<$name>>),*) {}
    };
}

many!(R0 R1 R2 R3 R4 R5 R6 R7 R8 R9 S0 S1 S2 S3 S4 S5 S6 S7 S8 S9 T0 T1 T2 T3 T4 T5 T6 T7 T8 T9);

type Eight<F> = Or<(F, F, F, F, F, F, F, F)>;

#[system]
fn long_or(_: Of<Or<(Eight<Eight<With<B>>>, With<B>)>>, _: Of<Without<B>>) {}

fn main() -> Result<(), clutch::Error> {
    World::new().run_system((disjoint, by_items, many, long_or))
}
