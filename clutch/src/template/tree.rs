//! The [`Template`] that users hold.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::store::{Bundle, CheckedBundle, PendingDrops, unpack};

/// An entity with its children, as a value: a prefab, a copy, or something on its way to another world.
///
/// Build one with [`with`](Self::with) and [`child`](Self::child), or take one with
/// [`World::template_of`](crate::World::template_of). It belongs to no world, and is cheap to clone.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component, Clone)] struct Health(u32);
/// # #[derive(Component, Clone)] struct Dagger;
/// use clutch::Template;
///
/// let goblin = Template::new().with(("goblin", Health(30))).child(Template::new().with(Dagger));
/// let chief = goblin.clone().with(Health(90));
///
/// let mut world = World::new();
/// let entity = world.spawn_template(&chief);
/// assert_eq!((world.get::<Health>(entity)?.0, world.children(entity).count()), (90, 1));
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a template does nothing until it is given to `spawn_template`"]
pub struct Template {
    /// Depth first, parents before children. It is flat, so that no depth takes any stack.
    pub(super) nodes: Arc<VecDeque<Node>>,
}

/// One entity of a template.
#[derive(Clone, Default)]
pub(super) struct Node {
    /// Where several give one type, the last wins.
    pub(super) parts: Vec<Arc<dyn Part>>,
    pub(super) children: usize,
    /// At the top of a copied tree: the edges within it, in an order in which they can be made.
    pub(super) edges: Vec<CopiedEdge>,
}

#[derive(Clone)]
pub(super) struct CopiedEdge {
    pub(super) relation: &'static TypeInfo,
    /// The source and the target, as how many nodes after the top they come.
    pub(super) ends: [usize; 2],
    pub(super) value: Arc<dyn Part>,
}

/// The source of some components of one node.
pub(super) trait Part: Send + Sync {
    fn for_each_type(&self, visit: &mut dyn FnMut(&'static TypeInfo));

    /// Appends a value of each type to its bin. The spawn will give the nodes `handles`, and this part
    /// belongs to the one at `node`.
    fn make(&self, bins: &mut PendingDrops, handles: &Arc<[Entity]>, node: usize);
}

struct Given<B>(B);

impl<B: Bundle + Clone + Sync> Part for Given<B> {
    fn for_each_type(&self, visit: &mut dyn FnMut(&'static TypeInfo)) {
        B::NODE.for_each_term(&mut |ty, _, _| visit(ty));
    }

    fn make(&self, bins: &mut PendingDrops, _: &Arc<[Entity]>, _: usize) {
        unpack(self.0.clone(), bins);
    }
}

impl Template {
    /// One entity, with no components and no children.
    pub fn new() -> Self {
        Self { nodes: Arc::new([Node::default()].into()) }
    }

    /// Gives components to the entity at the top. They replace any of the same types.
    pub fn with<B: Bundle + Clone + Sync>(mut self, bundle: B) -> Self {
        let () = CheckedBundle::<B>::VALID;
        Arc::make_mut(&mut self.nodes)[0].parts.push(Arc::new(Given(bundle)));
        self
    }

    /// Gives the entity at the top another child, after those that it has.
    pub fn child(self, child: Self) -> Self {
        let [mut front, mut back] = [self, child].map(|template| Arc::unwrap_or_clone(template.nodes));
        front[0].children += 1;
        // Moving the shorter list keeps a deep chain as cheap to build as a wide one.
        if front.len() < back.len() {
            front.into_iter().rev().for_each(|node| back.push_front(node));
            return Self { nodes: Arc::new(back) };
        }
        front.append(&mut back);
        Self { nodes: Arc::new(front) }
    }
}

impl Default for Template {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut types = std::collections::BTreeSet::new();
        self.nodes[0].parts.iter().for_each(|part| part.for_each_type(&mut |ty| _ = types.insert(ty.ident)));
        f.debug_struct("Template")
            .field("components", &types)
            .field("descendants", &(self.nodes.len() - 1))
            .finish()
    }
}
