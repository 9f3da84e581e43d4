//! Implementing a trait for tuples.

/// Calls a macro for each tuple of up to 16 parts, with a type parameter and an index for each.
macro_rules! for_each_tuple {
    ($implement:ident) => {
        for_each_tuple!(
            $implement []
            T0 0 T1 1 T2 2 T3 3 T4 4 T5 5 T6 6 T7 7
            T8 8 T9 9 T10 10 T11 11 T12 12 T13 13 T14 14 T15 15
        );
    };
    ($implement:ident [$($part:ident $index:tt)*]) => {
        $implement!($($part $index),*);
    };
    ($implement:ident [$($done:tt)*] $part:ident $index:tt $($rest:tt)*) => {
        for_each_tuple!($implement [$($done)*]);
        for_each_tuple!($implement [$($done)* $part $index] $($rest)*);
    };
}
