//! The timeline, and the page's API as a browser uses it. `page/test` has the tests of the page itself.

mod browser;
mod game;
mod guards;
mod live;
mod tapes;
mod timeline;
