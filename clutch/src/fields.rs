//! What the fields of a derived bundle, query item or system parameter may be.
//!
//! A field is either a part, which has the derived trait itself, or a `PhantomData`, which stands for
//! the empty part `()`. The compiler tells the two apart, so a type alias makes no difference. The
//! traits are sealed, because the derives' unsafe code relies on them.

use std::marker::PhantomData;

use crate::query::QueryData;
use crate::store::Bundle;
use crate::system::SystemParam;

mod sealed {
    /// `Trait` says which of the three field traits is sealed, since a type may have several.
    pub trait Sealed<Trait> {}

    #[derive(Debug)]
    pub enum InBundle {}
    #[derive(Debug)]
    pub enum InQuery {}
    #[derive(Debug)]
    pub enum InParam {}
}

use sealed::{InBundle, InParam, InQuery, Sealed};

impl<B: Bundle> Sealed<InBundle> for B {}
impl<D: QueryData> Sealed<InQuery> for D {}
impl<P: SystemParam> Sealed<InParam> for P {}
impl<T: ?Sized> Sealed<InBundle> for PhantomData<T> {}
impl<T: ?Sized> Sealed<InQuery> for PhantomData<T> {}
impl<T: ?Sized> Sealed<InParam> for PhantomData<T> {}

/// A field of a derived bundle.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle of components",
    label = "not a component",
    note = "add `#[derive(Component)]` to the type, or `#[derive(Bundle)]` if its fields are the components"
)]
pub trait BundleField: Sealed<InBundle> {
    /// What is stored for the field.
    type Part: Bundle;

    /// The address of what is stored, from that of the field.
    #[inline]
    fn as_part(field: *const Self) -> *const Self::Part {
        field.cast()
    }
}

impl<B: Bundle> BundleField for B {
    type Part = B;
}

impl<T: ?Sized> BundleField for PhantomData<T> {
    type Part = ();
}

/// A field of a derived query item.
pub trait QueryField: Sealed<InQuery> {
    /// What is fetched for the field.
    type Part: QueryData;
}

impl<D: QueryData> QueryField for D {
    type Part = D;
}

impl<T: ?Sized> QueryField for PhantomData<T> {
    type Part = ();
}

/// Makes the value of a field of a derived query item. `Field` is the field's type for the borrow `'w`.
pub trait FillField<'w, Field>: QueryField {
    /// Turns what was fetched into the field.
    fn fill(item: <Self::Part as QueryData>::Item<'w>) -> Field;
}

impl<'w, D: QueryData> FillField<'w, D::Field<'w>> for D {
    #[inline]
    fn fill(item: D::Item<'w>) -> D::Field<'w> {
        D::into_field(item)
    }
}

impl<T: ?Sized, U: ?Sized> FillField<'_, PhantomData<U>> for PhantomData<T> {
    #[inline]
    fn fill((): ()) -> PhantomData<U> {
        PhantomData
    }
}

/// Fills a field of a generic query item through `From`, if its bounds allow that, and otherwise as
/// [`Unconverted`] does. The compiler chooses, since such a bound may hide in another trait.
#[derive(Debug)]
pub struct Filler<'w, D, Field>(PhantomData<(&'w (), D, Field)>);

impl<'w, D: QueryData, Field: From<D::Item<'w>>> Filler<'w, D, Field> {
    /// Turns what was fetched into the field.
    #[inline]
    pub fn fill(item: D::Item<'w>) -> Field {
        item.into()
    }
}

/// What a [`Filler`] falls back on.
pub trait Unconverted<'w, D> {
    /// Turns what was fetched into the field.
    #[inline]
    fn fill<Field>(item: <D::Part as QueryData>::Item<'w>) -> Field
    where
        D: FillField<'w, Field>,
    {
        D::fill(item)
    }
}

impl<'w, D, Field> Unconverted<'w, D> for Filler<'w, D, Field> {}

/// A field of a derived system parameter.
pub trait ParamField: Sealed<InParam> {
    /// What is fetched for the field.
    type Part: SystemParam;
    /// The field's type for the borrow `'w`.
    type Field<'w>;

    /// Turns what was fetched into the field.
    fn fill<'w>(item: <Self::Part as SystemParam>::Item<'w>) -> Self::Field<'w>;
}

impl<P: SystemParam> ParamField for P {
    type Part = P;
    type Field<'w> = P::Item<'w>;

    #[inline]
    fn fill<'w>(item: P::Item<'w>) -> P::Item<'w> {
        item
    }
}

impl<T: ?Sized> ParamField for PhantomData<T> {
    type Part = ();
    type Field<'w> = Self;

    #[inline]
    fn fill<'w>((): <Self::Part as SystemParam>::Item<'w>) -> Self::Field<'w> {
        PhantomData
    }
}
