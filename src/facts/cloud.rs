//! What only AWS knows and the generator needs: IDs, images and instance types.
