//! Batches with their type erased, so that one input can hold those of many types.

use std::any::Any;

use super::batch::Batch;
#[cfg(feature = "save")]
use super::codec::{self, EncodedCommands};
use crate::component::{Input, TypeInfo};
#[cfg(feature = "save")]
use crate::error::StateError;
use crate::session_id::SessionId;

/// A [`Batch`] of any type.
pub(super) trait AnyBatch: Any + Send + Sync {
    fn ty(&self) -> &'static TypeInfo;
    fn len(&self) -> usize;
    /// The lowest sender that `is_stranger` accepts.
    fn stranger(&self, is_stranger: &dyn Fn(&SessionId) -> bool) -> Option<SessionId>;
    fn clear(&mut self);
    fn boxed_clone(&self) -> Box<dyn AnyBatch>;
    #[cfg(feature = "save")]
    fn encode(&self) -> Result<EncodedCommands, StateError>;
}

impl<T: Input> AnyBatch for Batch<T> {
    fn ty(&self) -> &'static TypeInfo {
        T::INFO.erased()
    }

    fn len(&self) -> usize {
        Batch::len(self)
    }

    fn stranger(&self, is_stranger: &dyn Fn(&SessionId) -> bool) -> Option<SessionId> {
        self.sessions().filter(is_stranger).min()
    }

    fn clear(&mut self) {
        Batch::clear(self);
    }

    fn boxed_clone(&self) -> Box<dyn AnyBatch> {
        Box::new(self.clone())
    }

    #[cfg(feature = "save")]
    fn encode(&self) -> Result<EncodedCommands, StateError> {
        codec::encode(self.view())
    }
}

pub(super) fn downcast<T: Input>(batch: &dyn AnyBatch) -> Option<&Batch<T>> {
    (batch as &dyn Any).downcast_ref()
}
