use crate::host::*;
use ash::vk;
use pretty_assertions::assert_eq;

/// Long enough for work that does not wait to end.
const A_WHILE: u64 = 20_000_000;

#[test]
fn a_command_buffer_waits_for_an_event_that_the_host_sets() {
    unsafe {
        let host = Host::new();
        let device = &host.device;
        let [start, end] =
            [(); 2].map(|()| device.create_event(&Default::default(), None).unwrap());
        let fence = device.create_fence(&Default::default(), None).unwrap();
        host.submit(fence, |commands| {
            device.cmd_wait_events2(commands, &[start], &[Default::default()]);
            device.cmd_set_event(commands, end, vk::PipelineStageFlags::ALL_COMMANDS);
        })
        .unwrap();
        assert_eq!(
            device.wait_for_fences(&[fence], true, A_WHILE),
            Err(vk::Result::TIMEOUT)
        );
        assert_eq!(device.get_event_status(end), Ok(false));
        device.set_event(start).unwrap();
        device.wait_for_fences(&[fence], true, u64::MAX).unwrap();
        assert_eq!(device.get_event_status(end), Ok(true));
        device.reset_fences(&[fence]).unwrap();
        assert_eq!(device.get_fence_status(fence), Ok(false));
    }
}

#[test]
fn semaphores_order_two_queues_and_the_host() {
    unsafe {
        let host = Host::new();
        let device = &host.device;
        let mut kind = vk::SemaphoreTypeCreateInfo::default()
            .semaphore_type(vk::SemaphoreType::TIMELINE)
            .initial_value(1);
        let timeline = device
            .create_semaphore(
                &vk::SemaphoreCreateInfo::default().push_next(&mut kind),
                None,
            )
            .unwrap();
        let binary = device.create_semaphore(&Default::default(), None).unwrap();
        let fill = |bytes, word| {
            [host.record(vk::CommandBufferLevel::PRIMARY, |commands| {
                device.cmd_fill_buffer(commands, host.out.handle, 0, bytes, word)
            })]
        };

        let waits = [timeline];
        let signals = [binary];
        let first = fill(8, 1);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[2]);
        let batch = vk::SubmitInfo::default()
            .wait_semaphores(&waits)
            .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS]);
        let batch = batch
            .command_buffers(&first)
            .signal_semaphores(&signals)
            .push_next(&mut values);
        device
            .queue_submit(host.queues[1], &[batch], vk::Fence::null())
            .unwrap();

        let at = |semaphore, value| {
            [vk::SemaphoreSubmitInfo::default()
                .semaphore(semaphore)
                .value(value)]
        };
        let second = fill(4, 2)
            .map(|commands| vk::CommandBufferSubmitInfo::default().command_buffer(commands));
        let before = at(binary, 0);
        let after = at(timeline, 5);
        let batch = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&before)
            .command_buffer_infos(&second);
        device
            .queue_submit2(
                host.queues[0],
                &[batch.signal_semaphore_infos(&after)],
                vk::Fence::null(),
            )
            .unwrap();

        let done = vk::SemaphoreWaitInfo::default()
            .semaphores(&waits)
            .values(&[3]);
        assert_eq!(
            (device.wait_semaphores(&done, A_WHILE), host.out.words()[0]),
            (Err(vk::Result::TIMEOUT), 0)
        );
        device
            .signal_semaphore(
                &vk::SemaphoreSignalInfo::default()
                    .semaphore(timeline)
                    .value(2),
            )
            .unwrap();
        device.wait_semaphores(&done, u64::MAX).unwrap();
        assert_eq!(
            (
                device.get_semaphore_counter_value(timeline),
                &host.out.words()[..3]
            ),
            (Ok(5), &[2, 1, 0][..])
        );
    }
}

#[test]
fn losing_the_device_ends_a_wait() {
    unsafe {
        let host = Host::new();
        let fence = host.device.create_fence(&Default::default(), None).unwrap();
        host.submit(fence, |commands| host.device.cmd_draw(commands, 3, 1, 0, 0))
            .unwrap();
        assert_eq!(
            host.device.wait_for_fences(&[fence], true, u64::MAX),
            Err(vk::Result::ERROR_DEVICE_LOST)
        );
        host.device.destroy_device(None);
    }
}
