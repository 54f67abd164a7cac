//! The relay as its operator runs it, and what it can't do if it is dishonest.

mod apns_key;
mod commands;
mod dishonest;
mod flood;
mod running;
mod shrinking;
mod starting;
mod too_old;
