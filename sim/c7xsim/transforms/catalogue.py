"""Every rewrite. Of those that match the same node, the one that is usually better comes first."""

from c7xsim.transforms.convolution import (
    conv_before_resize,
    deconv_as_conv,
    grouped_depthwise,
    odd_kernel,
    output_through_conv,
    parallel_convs,
    pool_before_conv,
    sibling_convs,
    split_into_convs,
    square_depthwise,
    stride_apart,
    trimmed_kernel,
    two_dimensions,
)
from c7xsim.transforms.pooling import (
    average_pool_as_conv,
    average_pool_chain,
    channel_sum_as_conv,
    extreme_on_height,
    global_max_pool,
    global_pool_as_matmul,
    global_pool_in_stages,
    max_pool_by_axis,
    max_pool_chain,
    reduction_as_pool,
)
from c7xsim.transforms.resizing import (
    blocks_by_transposes,
    conv_before_depth_to_space,
    depth_to_space_as_deconv,
    focus_into_conv,
    pixel_shuffle_operator,
    plain_resize,
    resize_as_matmul,
    resize_as_pool,
    space_to_depth_as_conv,
)
from c7xsim.transforms.retraining import deconv_as_resize, panel_channels, relu_activations
from c7xsim.transforms.rewrite import Rewrite

REWRITES = (
    max_pool_chain.REWRITE,
    max_pool_by_axis.REWRITE,
    average_pool_chain.REWRITE,
    average_pool_as_conv.REWRITE,
    global_pool_in_stages.REWRITE,
    global_pool_as_matmul.REWRITE,
    global_max_pool.REWRITE,
    reduction_as_pool.REWRITE,
    channel_sum_as_conv.REWRITE,
    extreme_on_height.REWRITE,
    two_dimensions.REWRITE,
    odd_kernel.REWRITE,
    trimmed_kernel.REWRITE,
    square_depthwise.REWRITE,
    grouped_depthwise.REWRITE,
    stride_apart.REWRITE,
    deconv_as_conv.REWRITE,
    output_through_conv.REWRITE,
    split_into_convs.REWRITE,
    sibling_convs.REWRITE,
    parallel_convs.REWRITE,
    conv_before_resize.REWRITE,
    pool_before_conv.REWRITE,
    plain_resize.REWRITE,
    resize_as_pool.REWRITE,
    resize_as_matmul.REWRITE,
    pixel_shuffle_operator.REWRITE,
    focus_into_conv.REWRITE,
    space_to_depth_as_conv.REWRITE,
    conv_before_depth_to_space.REWRITE,
    depth_to_space_as_deconv.REWRITE,
    blocks_by_transposes.REWRITE,
    relu_activations.REWRITE,
    deconv_as_resize.REWRITE,
    panel_channels.REWRITE,
)
_BY_ID = {rewrite.id: rewrite for rewrite in REWRITES}


def rewrite_named(rewrite_id: str) -> Rewrite:
    """Raises KeyError if no rewrite has this id."""
    return _BY_ID[rewrite_id]
