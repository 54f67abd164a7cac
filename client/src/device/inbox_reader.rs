//! Reads a device's inbox at one relay, one change after another.
//!
//! No change is lost: one counts as read only once all that belongs to it has been fetched. What
//! comes out is the relay's word, and still sealed.

use std::collections::{HashMap, HashSet};

use wristpass_protocol::api::{Content, Inbox, Item, ListedContent, State};
use wristpass_protocol::id::{HostId, RequestId};

use crate::relay::{InboxQuery, Relay, RelayError, Result, poll_until};

/// A request's id is unique only within its host.
pub type RequestKey = (HostId, RequestId);

/// As many ended requests as every relay lists.
pub(super) const ALL_ENDED: usize = 100;

/// An inbox as it stands after a change.
#[derive(Debug, Default)]
pub struct InboxChange {
    /// All that is pending and the latest that has ended, oldest first.
    pub listed: Vec<Item>,
    /// What a burst of endings has pushed off the list: the awaited requests, and those that may
    /// have been corrected unseen.
    pub unlisted: Vec<Item>,
    /// The awaited requests that the relay no longer has.
    pub forgotten: Vec<RequestKey>,
    /// The contents that were wanted, except those that the relay has deleted.
    pub contents: HashMap<RequestKey, Content>,
}

#[derive(Debug)]
pub struct InboxReader {
    relay: Relay,
    query: InboxQuery,
    /// The ended requests of the last list, or `None` before the first.
    last_ended: Option<Vec<Item>>,
    relay_was_too_old: bool,
}

impl InboxReader {
    /// Each change lists the last `ended` requests that have ended.
    pub fn new(relay: Relay, ended: usize) -> Self {
        let query = InboxQuery { known_version: None, ended, contents_after: Some(0) };
        Self { relay, query, last_ended: None, relay_was_too_old: false }
    }

    /// Waits until the inbox differs from the last one read. The first call, and the one after a
    /// failure, don't wait.
    ///
    /// It reports on each `awaited` request whether or not that is still listed, and fetches the
    /// content of each listed one that `wants_content` picks.
    pub async fn next_change(
        &mut self,
        awaited: &[RequestKey],
        wants_content: impl Fn(&Item) -> bool,
    ) -> Result<InboxChange> {
        let change = self.read(awaited, wants_content).await;
        if let Err(failure) = &change {
            self.query.known_version = None;
            self.relay_was_too_old |= failure.is_too_old();
        }
        change
    }

    async fn read(
        &mut self,
        awaited: &[RequestKey],
        wants_content: impl Fn(&Item) -> bool,
    ) -> Result<InboxChange> {
        // An old relay gives a first inbox like any other, which would pass for its upgrade.
        if self.relay_was_too_old {
            self.relay.health().await?;
            self.relay_was_too_old = false;
        }
        let Inbox { version, items, contents, .. } =
            poll_until(|| self.relay.inbox(&self.query)).await?;

        let mut change = InboxChange::default();
        let mut reported: HashSet<_> = items.iter().map(Item::key).collect();
        let ended: Vec<_> = items.iter().filter(|it| it.state != State::Pending).cloned().collect();
        if self.may_have_overflowed(&ended) {
            let longest = InboxQuery { ended: ALL_ENDED, ..InboxQuery::default() };
            let items = self.relay.inbox(&longest).await?.into_iter().flat_map(|inbox| inbox.items);
            change
                .unlisted
                .extend(items.filter(|it| it.update.is_some() && reported.insert(it.key())));
        }
        for &(host, request) in awaited.iter().filter(|key| !reported.contains(key)) {
            match unless_gone(self.relay.item(host, request).await)? {
                Some(item) => change.unlisted.push(Item { host, request, ..item }),
                None => change.forgotten.push((host, request)),
            }
        }
        for item in items.iter().filter(|item| wants_content(item)) {
            if let Some(content) = self.content(item.key(), &contents).await? {
                change.contents.insert(item.key(), content);
            }
        }

        self.last_ended = Some(ended);
        self.query.known_version = Some(version);
        self.query.contents_after = Some(items.iter().map(|item| item.seq).max().unwrap_or(0));
        Ok(InboxChange { listed: items, ..change })
    }

    /// An update puts its request at the top of the list. So none has been missed if the list is not
    /// full, or reaches back to something that is as it was.
    fn may_have_overflowed(&self, ended: &[Item]) -> bool {
        (self.query.ended..ALL_ENDED).contains(&ended.len())
            && self
                .last_ended
                .as_ref()
                .is_some_and(|last| !ended.iter().any(|it| last.contains(it)))
    }

    /// It makes no call if the content came with the inbox.
    async fn content(&self, key: RequestKey, at_hand: &[ListedContent]) -> Result<Option<Content>> {
        match at_hand.iter().find(|it| (it.host, it.request) == key) {
            Some(listed) => Ok(Some(listed.content.clone())),
            None => unless_gone(self.relay.content(key.0, key.1).await),
        }
    }
}

/// A lasting refusal concerns one request, and must not hide the others.
fn unless_gone<T>(fetched: Result<T>) -> Result<Option<T>> {
    match fetched {
        Err(refusal @ RelayError::Refused { .. }) if !refusal.is_transient() => Ok(None),
        fetched => fetched.map(Some),
    }
}
