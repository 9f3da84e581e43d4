//! Queueing commands from a parallel loop.

use std::cell::RefCell;

use super::bounds::Bounds;
use super::change::Change;
use super::changes::{Spawn, SpawnTemplate};
use super::command::CommandErase;
use super::commands::Commands;
use super::core::Core;
use super::queue::AwaitingHandle;
use super::view_mut::ScopeMut;
use crate::component::{Component, Event, Relation, Resource};
use crate::entity::Entity;
use crate::error::{EntityAccessError, Error};
use crate::query::{Query, QueryData, QueryFilter};
use crate::store::{Bundle, CheckedBundle, Store, boxed_if_large};
use crate::template::Template;

/// The queue that [`Query::par_for_each_with`] gives each worker: [`Commands`], except that a spawn
/// returns no handle, since handles are issued in query order once the loop is over.
#[derive(Debug)]
pub struct WorkerCommands<'w>(Commands<'w>);

impl<'w> WorkerCommands<'w> {
    /// Queues a spawn. It gets the handle that it would have got in a loop on one thread.
    #[inline]
    #[track_caller]
    pub fn spawn<B: Bundle>(&self, bundle: B) {
        let () = CheckedBundle::<B>::VALID;
        boxed_if_large!(bundle: B => self.enqueue_spawn(bundle));
    }

    /// Queues a spawn as the last child of `parent`, unless that is dead or outside the scope.
    #[inline]
    #[track_caller]
    pub fn spawn_child<B: Bundle>(&self, parent: Entity, bundle: B) {
        let () = CheckedBundle::<B>::VALID;
        if let Ok(commands) = self.scope(parent) {
            commands.spawn(bundle);
        }
    }

    /// Queues the spawn of a template.
    #[track_caller]
    pub fn spawn_template(&self, template: &Template) {
        self.enqueue_spawn(template.clone());
    }

    #[inline]
    #[track_caller]
    fn enqueue_spawn<T: Spawnable>(&self, contents: T) {
        if self.0.permits::<AwaitingHandle<T>>() {
            self.0.queue.borrow_mut().push_awaiting(contents, self.0.origin());
        }
    }

    /// Queues a spawn for each bundle.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&self, bundles: impl IntoIterator<Item = B>) {
        let () = CheckedBundle::<B>::VALID;
        for bundle in bundles {
            self.spawn(bundle);
        }
    }

    /// See [`Commands::run`].
    #[inline]
    #[track_caller]
    pub fn run<F: FnOnce(ScopeMut<'_>) -> Result<(), Error> + Send + 'static>(&self, command: F) {
        self.0.run(command);
    }

    /// See [`Commands::scope`].
    pub fn scope(&self, entity: Entity) -> Result<WorkerCommands<'w>, EntityAccessError> {
        self.0.scope(entity).map(Self)
    }

    forward! {
        to Commands, |this| this.0;
        despawn(entity: Entity) -> bool;
        insert<B: Bundle>(entity: Entity, bundle: B) -> bool;
        remove<C: Component>(entity: Entity) -> bool;
        insert_if_new<B: Bundle>(entity: Entity, bundle: B) -> bool;
        remove_bundle<B: Bundle>(entity: Entity) -> bool;
        despawn_all<F: QueryFilter + 'static>();
        insert_all<F: QueryFilter + 'static, B: Bundle + Clone>(bundle: B);
        remove_all<F: QueryFilter + 'static, C: Component>();
        link(child: Entity, parent: Entity) -> bool;
        unlink(child: Entity) -> bool;
        relate<R: Relation>(source: Entity, value: R, target: Entity) -> bool;
        unrelate<R: Relation>(source: Entity, target: Entity) -> bool;
        insert_resource<R: Resource>(resource: R) -> bool;
        remove_resource<R: Resource>() -> bool;
        send<E: Event>(event: E);
        trigger<E: Event>(event: E);
        push<C: CommandErase>(command: C);
    }
}

/// What can be spawned once it has been given a handle.
trait Spawnable: Send + 'static {
    type Spawn: Change<Output = Result<(), Error>>;

    fn on(self, entity: Entity) -> Self::Spawn;
}

impl<B: Bundle> Spawnable for B {
    type Spawn = Spawn<B>;

    #[inline]
    fn on(self, entity: Entity) -> Spawn<B> {
        Spawn::new(entity, self)
    }
}

impl Spawnable for Template {
    type Spawn = SpawnTemplate;

    fn on(self, entity: Entity) -> SpawnTemplate {
        SpawnTemplate { entity, template: self }
    }
}

impl<T: Spawnable> Change for AwaitingHandle<T> {
    type Output = Result<(), Error>;

    fn name() -> &'static str {
        T::Spawn::name()
    }

    #[inline]
    fn in_scope(&self, _: &Store, _: Bounds) -> bool {
        true
    }

    #[inline]
    fn apply(self, core: &mut Core, bounds: Bounds) -> Self::Output {
        // The handle is missing only if the loop that queued this panicked, and the caller went on.
        let entity = self.entity.unwrap_or_else(|| core.store.entities.reserve());
        self.contents.on(entity).apply(core, bounds)
    }

    fn reservation(&self) -> Option<Entity> {
        self.entity
    }
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Like [`par_for_each`](Self::par_for_each), with a queue for each worker. Their commands join
    /// `commands` in query order, so the outcome is that of a plain loop at any thread count.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// #[system]
    /// fn reap(commands: Commands, mut units: Query<(Entity, &Health)>) {
    ///     units.par_for_each_with(&commands, |(entity, health), commands| {
    ///         if health.0 <= 0 {
    ///             commands.despawn(entity);
    ///         }
    ///     });
    /// }
    /// ```
    pub fn par_for_each_with<'q>(
        &'q mut self,
        commands: &Commands<'_>,
        f: impl Fn(D::Item<'q>, &WorkerCommands<'_>) + Sync,
    ) {
        let Commands { store, queue, bounds, permission } = *commands;
        let start = queue.borrow().bookmark();
        let worker_queues = self.par_with_state(queue, RefCell::default, move |item, queue| {
            f(item, &WorkerCommands(Commands { store, queue, bounds, permission }));
        });
        for worker_queue in worker_queues {
            queue.borrow_mut().append(&mut worker_queue.into_inner());
        }
        queue.borrow_mut().issue_handles(start, &store.entities);
    }
}
