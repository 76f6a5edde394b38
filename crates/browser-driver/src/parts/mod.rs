//! The parts of a [`Page`](crate::Page). Each owns its state, handles its events, and holds the parts that it builds on.

pub(crate) mod activity;
pub(crate) mod capture;
pub(crate) mod console;
pub(crate) mod debug;
pub(crate) mod dialogs;
pub(crate) mod effects;
pub(crate) mod elements;
pub(crate) mod emulation;
pub(crate) mod heap;
pub(crate) mod input;
pub(crate) mod live_input;
pub(crate) mod locator;
pub(crate) mod navigation;
pub(crate) mod network;
pub(crate) mod overlay;
pub(crate) mod reader;
pub(crate) mod recognise;
pub(crate) mod screencast;
pub(crate) mod source_maps;
pub(crate) mod storage;
pub(crate) mod webmcp;
