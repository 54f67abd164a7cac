//! What the protocol accepts and refuses, through its public interface.

mod answers;
mod banners;
mod cast;
mod envelopes;
mod forms;
mod fuzz;
mod keys;
mod links;
mod pairing;
mod vectors;
