#version 460
#extension GL_EXT_ray_query : require
layout(local_size_x = 32) in;
struct Ray { vec3 origin; float near; vec3 direction; float far; };
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) readonly buffer Rays { Ray rays[]; };
layout(binding = 2) writeonly buffer Hits { uvec2 hits[]; };
layout(binding = 3) writeonly buffer Distances { float distances[]; };

#define NAME(query, committed) \
    (1 + rayQueryGetIntersectionPrimitiveIndexEXT(query, committed) \
       + 10000 * rayQueryGetIntersectionGeometryIndexEXT(query, committed) \
       + 100000 * rayQueryGetIntersectionInstanceIdEXT(query, committed))

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= rays.length()) return;
    Ray ray = rays[index];

    // Of the triangles that are not opaque, only the even ones stop the ray.
    rayQueryEXT closest;
    rayQueryInitializeEXT(closest, scene, 0, 0xff, ray.origin, ray.near, ray.direction, ray.far);
    while (rayQueryProceedEXT(closest))
        if (rayQueryGetIntersectionPrimitiveIndexEXT(closest, false) % 2 == 0)
            rayQueryConfirmIntersectionEXT(closest);
    bool is_hit = rayQueryGetIntersectionTypeEXT(closest, true) != gl_RayQueryCommittedIntersectionNoneEXT;

    // This one meets every triangle on its way, and each just once.
    uint sum = 0;
    rayQueryEXT all;
    rayQueryInitializeEXT(all, scene, gl_RayFlagsNoOpaqueEXT, 0xff, ray.origin, ray.near, ray.direction, ray.far);
    while (rayQueryProceedEXT(all)) sum += NAME(all, false);

    hits[index] = uvec2(is_hit ? NAME(closest, true) : 0, sum);
    distances[index] = is_hit ? rayQueryGetIntersectionTEXT(closest, true) : -1;
}
