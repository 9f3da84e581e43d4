//! The code in the README and the manual, as doctests.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md"
    tutorial "docs/tutorial.md"
    systems "docs/systems.md"
    commands "docs/commands.md"
    composing "docs/composing.md"
    relations "docs/relations.md"
    rollback "docs/rollback.md"
    servers "docs/servers.md"
}
