//! The routes, grouped by who may call them.

use std::time::Duration;

use reqwest::Method;
use wristpass_protocol::api::{
    Admission, AnswerRequest, AnswerResponse, Content, Done, Ending, Enrolment, Health, HostStatus,
    Inbox, Item, JoinPoll, JoinRequest, LONGEST_POLL, NewRequest, PairingOffer, PushTarget,
    RequestStatus, WelcomePoll,
};
use wristpass_protocol::id::{DeviceId, HostId, PairingId, RequestId, Slot};

use super::{Relay, Result, UPLOAD_PATIENCE};

/// For anyone.
impl Relay {
    pub async fn health(&self) -> Result<Health> {
        self.send(self.get("/health")).await
    }

    pub async fn enrol(&self, enrolment: &Enrolment) -> Result<HostStatus> {
        self.send(self.request(Method::POST, "/v1/hosts").json(enrolment)).await
    }

    pub async fn offer(&self, id: PairingId) -> Result<PairingOffer> {
        self.send(self.get(&format!("/v1/pairings/{id}"))).await
    }

    pub async fn join(&self, id: PairingId, join: &JoinRequest) -> Result<Done> {
        self.send(self.put(&format!("/v1/pairings/{id}/join"), join)).await
    }

    pub async fn await_welcome(&self, id: PairingId) -> Result<WelcomePoll> {
        self.send(self.poll(&format!("/v1/pairings/{id}/welcome"), LONGEST_POLL)).await
    }
}

/// For a host.
impl Relay {
    pub async fn host_status(&self) -> Result<HostStatus> {
        self.send(self.get("/v1/host")).await
    }

    pub async fn post(&self, id: RequestId, request: &NewRequest) -> Result<RequestStatus> {
        let put = self.put(&format!("/v1/host/requests/{id}"), request);
        self.send(put.timeout(UPLOAD_PATIENCE)).await
    }

    pub async fn await_answer(&self, id: RequestId) -> Result<RequestStatus> {
        self.send(self.poll(&format!("/v1/host/requests/{id}"), LONGEST_POLL)).await
    }

    pub async fn end(&self, id: RequestId, ending: &Ending) -> Result<RequestStatus> {
        self.send(self.put(&format!("/v1/host/requests/{id}/end"), ending)).await
    }

    pub async fn clear(&self, slot: Slot) -> Result<Done> {
        self.send(self.delete(&format!("/v1/host/slots/{slot}"))).await
    }

    pub async fn open_pairing(&self, id: PairingId, offer: &PairingOffer) -> Result<Done> {
        self.send(self.put(&format!("/v1/host/pairings/{id}"), offer)).await
    }

    pub async fn await_join(&self, id: PairingId) -> Result<JoinPoll> {
        self.send(self.poll(&format!("/v1/host/pairings/{id}"), LONGEST_POLL)).await
    }

    pub async fn admit(&self, id: PairingId, admission: &Admission) -> Result<Done> {
        self.send(self.put(&format!("/v1/host/pairings/{id}/welcome"), admission)).await
    }

    pub async fn cancel_pairing(&self, id: PairingId) -> Result<Done> {
        self.send(self.delete(&format!("/v1/host/pairings/{id}"))).await
    }

    pub async fn revoke(&self, device: DeviceId) -> Result<Done> {
        self.send(self.delete(&format!("/v1/host/devices/{device}"))).await
    }
}

/// For a device.
impl Relay {
    /// What is pending, and the last `ended` others. Waits while that still has the `known` version.
    pub async fn inbox(&self, known: Option<&str>, ended: usize) -> Result<Inbox> {
        let wait = known.map_or(Duration::ZERO, |_| LONGEST_POLL);
        let poll = self.poll("/v1/device/inbox", wait).query(&[("ended", ended)]);
        self.send(poll.query(&[("version", known)])).await
    }

    pub async fn item(&self, host: HostId, id: RequestId) -> Result<Item> {
        self.send(self.poll(&format!("/v1/device/requests/{host}/{id}"), Duration::ZERO)).await
    }

    pub async fn content(&self, host: HostId, id: RequestId) -> Result<Content> {
        self.send(self.get(&format!("/v1/device/requests/{host}/{id}/content"))).await
    }

    pub async fn answer(
        &self,
        host: HostId,
        id: RequestId,
        answer: &AnswerRequest,
    ) -> Result<AnswerResponse> {
        self.send(self.put(&format!("/v1/device/requests/{host}/{id}/answer"), answer)).await
    }

    pub async fn await_receipt(&self, host: HostId, id: RequestId) -> Result<Item> {
        self.send(self.poll(&format!("/v1/device/requests/{host}/{id}"), LONGEST_POLL)).await
    }

    pub async fn register_push(&self, target: &PushTarget) -> Result<Done> {
        self.send(self.put("/v1/device/push", target)).await
    }

    pub async fn leave(&self, host: HostId) -> Result<Done> {
        self.send(self.delete(&format!("/v1/device/hosts/{host}"))).await
    }
}
