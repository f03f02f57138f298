#version 460
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_KHR_shader_subgroup_quad : require
layout(location = 0) noperspective in vec4 varied;
layout(location = 0) out vec4 colour;
void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    bool is_chosen = (pixel.x + 2 * pixel.y) % 3 == 0;
    bool before = helperInvocationEXT();
    float grown = varied.x;
    if (pixel.y > 1) {
        if (is_chosen) demote;
        grown += gl_FragCoord.x * gl_FragCoord.x;
    }
    bool after = helperInvocationEXT();
    colour.x = dFdxFine(grown);
    colour.y = dFdyFine(grown * varied.y);
    colour.z = float(subgroupQuadSwapHorizontal(before));
    colour.w = float(subgroupQuadSwapVertical(after));
}
